package device

import (
	"unsafe"

	"github.com/gonda/gonda/internal/driver"
)

// TexelArray is a CUDA array.
type TexelArray struct {
	drv    driver.TexelArray
	handle *Memory
}

// Texture is a way of reading a TexelArray.
type Texture struct {
	object uint64
	handle *Memory
	array  *TexelArray
}

// NewTexelArray makes an array of a valid format.
func (d *Device) NewTexelArray(format driver.TexelFormat) (*TexelArray, error) {
	drv, handle, err := newHandle(d, "texel array", func(drv driver.Device) (driver.TexelArray, error) {
		return drv.NewTexelArray(format)
	})
	if err != nil {
		return nil, err
	}
	return &TexelArray{drv, handle}, nil
}

// Device returns the array's device.
func (a *TexelArray) Device() *Device { return a.handle.stream.device }

// Close gives the array up. Its storage goes with the last texture or graph that uses it.
func (a *TexelArray) Close() { a.handle.Free() }

// CopyTexels queues a copy between a box of the array and the linear memory from offset on.
// The caller has checked the box, and leaves c's Array, Host and Device unset.
func (s *Stream) CopyTexels(a *TexelArray, c driver.TexelCopy, linear Access, offset int) error {
	texels := Access{Memory: a.handle}
	if c.ToArray {
		texels.Mode = Init
	}
	c.Array = a.drv
	if m := linear.Memory; m.Pinned() {
		c.Host = unsafe.Add(m.block.host, offset)
	} else {
		c.Device = m.at(offset)
	}
	count := c.Extent[0] * c.Extent[1] * c.Extent[2]
	return s.copying(count, []Access{texels, linear}, strict, func(drv driver.Stream) error { return drv.CopyTexels(&c) })
}

// NewTexture makes a texture with a valid sampling.
func (a *TexelArray) NewTexture(sampling driver.Sampling) (*Texture, error) {
	t := &Texture{array: a}
	err := a.handle.retained(func() error {
		return a.Device().Use(func(drv driver.Device) error {
			texture, err := drv.NewTexture(a.drv, sampling)
			if err == nil {
				t.object = texture.Handle()
				t.handle = a.handle.dependent(newBlock("texture", 0, 0), func() { _ = texture.Close() })
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Argument returns what a kernel takes for the texture, and adds what the kernel then reads to uses.
func (t *Texture) Argument(uses []Access) (uint64, []Access) {
	return t.object, append(uses, Access{Memory: t.handle}, Access{Memory: t.array.handle})
}

// Close gives the texture up.
func (t *Texture) Close() { t.handle.Free() }
