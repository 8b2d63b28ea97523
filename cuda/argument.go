package cuda

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

const addressSize = 8

// A param is one parameter of a kernel.
type param struct {
	driver.Param
	paramType
}

func (p *param) String() string {
	name := p.element.CName()
	switch {
	case !p.known:
		return fmt.Sprintf("%d bytes", p.Size)
	case p.vector:
		name = "a vector of " + name
	case !p.element.Valid() && p.pointer:
		return "a pointer"
	case !p.element.Valid():
		return fmt.Sprintf("a struct of %d bytes", p.Size)
	}
	if p.pointer {
		return "a pointer to " + name
	}
	return name
}

func (p *param) refuse(arg any) error {
	return errs.New(errs.DType, "the kernel takes %v, not %T", p, arg)
}

// pack writes an argument to its slot, and adds what the kernel can then reach to uses.
func (p *param) pack(slot []byte, arg any, uses []device.Access) ([]device.Access, error) {
	takesAddress := p.pointer || !p.known && p.Size == addressSize
	var access device.Access
	var address uint64
	var err error
	switch a := arg.(type) {
	case *Texture:
		if p.Size != addressSize || p.known && (p.element != Uint64 || p.pointer) {
			return nil, p.refuse(arg)
		}
		texture, err := a.resolve()
		if err != nil {
			return nil, err
		}
		address, uses = texture.Argument(uses)
		takesAddress = true
	case nil:
	case uintptr:
		address = uint64(a)
	case *Memory:
		access, address, err = p.bytesFrom(a.At(0))
	case MemoryPointer:
		access, address, err = p.bytesFrom(a)
	case Buffer:
		access, address, err = p.elementsOf(a)
	default:
		return uses, p.packValue(slot, arg)
	}
	switch {
	case !takesAddress:
		return nil, p.refuse(arg)
	case err != nil:
		return nil, err
	case p.alignment > 0 && address%uint64(p.alignment) != 0:
		return nil, errs.New(errs.Value, "the kernel takes %v, which must be aligned to %d bytes", p, p.alignment)
	case access.Memory != nil:
		uses = append(uses, access)
	}
	binary.LittleEndian.PutUint64(slot, address)
	return uses, nil
}

func (p *param) mode() device.Mode {
	if p.constant {
		return device.Read
	}
	return device.Write
}

// bytesFrom takes the kernel to reach from the pointer to the end of its memory.
func (p *param) bytesFrom(at MemoryPointer) (device.Access, uint64, error) {
	m := at.inner()
	if err := m.CheckRange(at.Offset, 0); err != nil {
		return device.Access{}, 0, err
	}
	var written layout.Region
	if !p.constant {
		written = m.Bytes(at.Offset, m.Size()-at.Offset)
	}
	return device.Access{Memory: m, Mode: p.mode(), Region: written}, at.address(), nil
}

func (p *param) elementsOf(b Buffer) (device.Access, uint64, error) {
	v, err := contiguousViewOf(b)
	if err != nil {
		return device.Access{}, 0, err
	}
	if !p.accepts(v.DType) {
		return device.Access{}, 0, errs.New(errs.DType, "the kernel takes %v, not an array of %v", p, v.DType)
	}
	access, err := v.access(p.mode())
	return access, v.first().address(), err
}

// accepts reports whether the parameter's numbers are of type d. A complex number passes for a
// vector of its parts, since that is what cuComplex is.
func (p *param) accepts(d DType) bool {
	return !p.element.Valid() || p.element == d || p.vector && p.element == d.Real()
}

func (p *param) packValue(slot []byte, arg any) error {
	if p.pointer {
		return p.refuse(arg)
	}
	if p.element.Valid() && !p.vector {
		scalar, ok := dtype.ScalarOf(arg)
		if !ok || scalar.Source.IsInexact() && !p.element.IsInexact() || p.element == Bool && scalar.Source != Bool {
			return p.refuse(arg)
		}
		bits, err := scalar.As(p.element)
		copy(slot, bits[:])
		return err
	}
	t := reflect.TypeOf(arg)
	composite := t.Kind() == reflect.Struct || t.Kind() == reflect.Array
	if int(t.Size()) != p.Size || p.known && !p.vector && !composite || !eachLeaf(t, p.acceptsLeaf) {
		return p.refuse(arg)
	}
	value := reflect.New(t)
	value.Elem().Set(reflect.ValueOf(arg))
	copy(slot, unsafe.Slice((*byte)(value.UnsafePointer()), p.Size))
	return nil
}

func (p *param) acceptsLeaf(t reflect.Type) bool {
	if !isNumber(t) {
		return false
	}
	zero, _ := dtype.ScalarOf(reflect.Zero(t).Interface())
	return p.accepts(zero.Source)
}
