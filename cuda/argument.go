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
	var address uint64
	var err error
	// An access is large, so it is filled in where it lies.
	next := func() *device.Access {
		uses = append(uses, device.Access{})
		return &uses[len(uses)-1]
	}
	switch a := arg.(type) {
	case int, float64:
		return uses, p.packValue(slot, arg)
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
		address, err = p.bytesFrom(a.At(0), next())
	case MemoryPointer:
		address, err = p.bytesFrom(a, next())
	case Buffer:
		address, err = p.elementsOf(a, next())
	default:
		return uses, p.packValue(slot, arg)
	}
	switch {
	case !takesAddress:
		return nil, p.refuse(arg)
	case err != nil:
		return nil, err
	case p.alignment > 0 && address&uint64(p.alignment-1) != 0:
		return nil, errs.New(errs.Value, "the kernel takes %v, which must be aligned to %d bytes", p, p.alignment)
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
func (p *param) bytesFrom(at MemoryPointer, access *device.Access) (uint64, error) {
	m := at.inner()
	if err := m.CheckRange(at.Offset, 0); err != nil {
		return 0, err
	}
	if access.Memory, access.Mode = m, p.mode(); !p.constant {
		access.Region = m.Bytes(at.Offset, m.Size()-at.Offset)
	}
	return at.address(), nil
}

func (p *param) elementsOf(b Buffer, access *device.Access) (uint64, error) {
	var v View
	if err := v.setContiguous(b); err != nil {
		return 0, err
	}
	if !p.accepts(v.DType) {
		return 0, errs.New(errs.DType, "the kernel takes %v, not an array of %v", p, v.DType)
	}
	return v.first().address(), v.describe(access, p.mode())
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
