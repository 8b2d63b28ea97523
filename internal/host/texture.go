package host

import (
	"slices"
	"unsafe"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
)

// maxTextureExtent is CUDA's limit on each axis of an array with one, two or three of them.
var maxTextureExtent = [3][3]int{{131072, 0, 0}, {131072, 65536, 0}, {16384, 16384, 16384}}

// A texelArray holds its texels densely, with x fastest.
type texelArray struct {
	device *device
	format driver.TexelFormat
	// extent has 1 for the axes that the array lacks.
	extent    [3]int
	texelSize int
	texels    driver.Ptr
}

func (d *device) NewTexelArray(format driver.TexelFormat) (driver.TexelArray, error) {
	t := format.DType
	if !t.IsInteger() && t.Kind() != dtype.Float || t.Size() > 4 {
		return nil, errs.New(errs.DType, "a CUDA array cannot hold %v", t)
	}
	if !slices.Contains([]int{1, 2, 4}, format.Channels) {
		return nil, errs.New(errs.Value, "a CUDA array cannot have %d channels", format.Channels)
	}
	limits := maxTextureExtent[0]
	for axis, n := range format.Extent {
		if n != 0 {
			limits = maxTextureExtent[axis]
		}
	}
	a := &texelArray{device: d, format: format, texelSize: t.Size() * format.Channels}
	for axis, n := range format.Extent {
		if n > limits[axis] || n < min(1, limits[axis]) {
			return nil, errs.New(errs.Value, "a CUDA array cannot have the extent %v: the limit is %v", format.Extent, limits)
		}
		a.extent[axis] = max(n, 1)
	}
	var err error
	if a.texels, err = d.allocate(a.size(), textureMemory); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *texelArray) size() int { return a.extent[0] * a.extent[1] * a.extent[2] * a.texelSize }

func (a *texelArray) Close() error { return a.device.release(a.texels, textureMemory) }

func (d *device) ownArray(array driver.TexelArray) (*texelArray, error) {
	if a, ok := array.(*texelArray); ok && a.device == d {
		return a, nil
	}
	return nil, errs.New(errs.Device, "the CUDA array belongs to another device")
}

func (s *stream) CopyTexels(c *driver.TexelCopy) error {
	a, err := s.device.ownArray(c.Array)
	if err != nil {
		return err
	}
	origin, box, toArray := c.Origin, c.Extent, c.ToArray
	for axis, n := range a.extent {
		if origin[axis] < 0 || box[axis] < 1 || box[axis] > n-origin[axis] {
			return errs.New(errs.Value, "the box %v at %v is not within a CUDA array of %v", box, origin, a.format.Extent)
		}
	}
	rowSize, rows := box[0]*a.texelSize, box[1]*box[2]
	var linear []byte
	if c.Host != nil {
		linear = bytesAt(c.Host, rows*rowSize)
	} else if linear, err = s.span(c.Device, rows*rowSize); err != nil {
		return err
	}
	texels := bytesAt(pointer(a.texels), a.size())
	return s.submit(operation{kind: "memcpy", run: func() {
		for row := range rows {
			y, z := origin[1]+row%box[1], origin[2]+row/box[1]
			to, from := linear[row*rowSize:], texels[((z*a.extent[1]+y)*a.extent[0]+origin[0])*a.texelSize:]
			if toArray {
				to, from = from, to
			}
			copy(to[:rowSize], from)
		}
	}})
}

// textureState mirrors Texture in shim/texture.h.
type textureState struct {
	texels                                          driver.Ptr
	extent, address                                 [3]int32
	borderColor                                     [4]float32
	channels, channelSize                           int32
	kind                                            dtype.Kind
	linear, normalizedCoordinates, normalizedValues bool
}

type texture struct {
	device *device
	state  driver.Ptr
}

func (d *device) NewTexture(array driver.TexelArray, s driver.Sampling) (driver.Texture, error) {
	a, err := d.ownArray(array)
	if err != nil {
		return nil, err
	}
	t := a.format.DType
	if s.NormalizedValues && (!t.IsInteger() || t.Size() > 2) {
		return nil, errs.New(errs.Value, "%v texels cannot be read as normalised values", t)
	}
	if s.Linear && t.IsInteger() && !s.NormalizedValues {
		return nil, errs.New(errs.Value, "linear filtering needs texels that are read as floats")
	}
	state := textureState{
		texels: a.texels, borderColor: s.BorderColor, channels: int32(a.format.Channels), channelSize: int32(t.Size()), kind: t.Kind(),
		linear: s.Linear, normalizedCoordinates: s.NormalizedCoordinates, normalizedValues: s.NormalizedValues,
	}
	for axis, mode := range s.Address {
		repeats := mode == driver.Mirror || mode == driver.Wrap
		if mode < driver.Border || mode > driver.Wrap || repeats && !s.NormalizedCoordinates {
			return nil, errs.New(errs.Value, "address mode %d is unknown, or needs normalised coordinates", mode)
		}
		state.extent[axis], state.address[axis] = int32(a.extent[axis]), int32(mode)
	}
	p, err := d.allocate(int(unsafe.Sizeof(state)), textureMemory)
	if err != nil {
		return nil, err
	}
	*(*textureState)(pointer(p)) = state
	return &texture{d, p}, nil
}

func (t *texture) Handle() uint64 { return uint64(t.state) }

func (t *texture) Close() error { return t.device.release(t.state, textureMemory) }
