package blas

import (
	"fmt"
	"slices"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

// check refuses what Matmul cannot do, and fills in strides that were left nil.
func check(c, a, b *cuda.View) error {
	if !c.DType.IsInexact() || a.DType != c.DType || b.DType != c.DType {
		return errs.New(errs.DType, "matmul: %s @ %s into %s: all three must be of one float or complex dtype", a.DType, b.DType, c.DType)
	}
	if !shapesAgree(c.Shape, a.Shape, b.Shape) {
		return errs.New(errs.Shape, "matmul: %s @ %s into %s: the shapes must be (batch..., m, k), (batch..., k, n) and (batch..., m, n)",
			layout.Format(a.Shape), layout.Format(b.Shape), layout.Format(c.Shape))
	}
	for i, v := range [...]*cuda.View{a, b, c} {
		if err := checkOperand("abc"[i], v); err != nil {
			return err
		}
	}
	switch {
	case c.ReadOnly:
		return errs.New(errs.Value, "matmul: c is read-only")
	case region(c).Repeats():
		return errs.New(errs.Value, "matmul: c, of shape %s and strides %s, overlaps itself", layout.Format(c.Shape), layout.Format(c.Strides))
	case overlap(c, a) || overlap(c, b):
		return errs.New(errs.Value, "matmul: c overlaps an input; multiply into new memory")
	}
	return nil
}

func shapesAgree(c, a, b []int) bool {
	rows := len(c) - 2
	return rows >= 0 && len(a) == len(c) && len(b) == len(c) &&
		slices.Equal(a[:rows+1], c[:rows+1]) && slices.Equal(b[:rows], c[:rows]) &&
		a[rows+1] == b[rows] && b[rows+1] == c[rows+1]
}

func checkOperand(name byte, v *cuda.View) error {
	if err := layout.Check(v.Shape); err != nil {
		return err
	}
	m := memory(v)
	if !m.Valid() {
		return errs.New(errs.Value, "matmul: %c has no memory", name)
	}
	// A freed input is named as such here, before c is found to overlap it by reusing its block.
	if err := m.Retain(); err != nil {
		return fmt.Errorf("matmul: %c: %w", name, err)
	}
	m.Release()
	if v.Strides == nil {
		v.Strides = layout.Contiguous(v.Shape).Strides
	}
	var problem string
	class := errs.Value
	switch {
	case !Accepts(v.Shape, v.Strides):
		problem = "is not laid out in separate, contiguous rows or columns; copy it first"
	case layout.Size(v.Shape) == 0:
		return nil
	case outside(v):
		class, problem = errs.Index, "reaches outside its memory"
	case int(m.Ptr())%v.DType.Size() != 0:
		problem = "is not aligned to its dtype"
	default:
		return nil
	}
	return errs.New(class, "matmul: %c, of shape %s and strides %s, %s", name, layout.Format(v.Shape), layout.Format(v.Strides), problem)
}

// outside is for a view that is sound but for its bounds.
func outside(v *cuda.View) bool {
	_, err := v.DeviceView()
	return err != nil
}

// overlap compares addresses, since two Memories can wrap the same foreign block.
func overlap(x, y *cuda.View) bool {
	absolute := func(v *cuda.View) layout.Region {
		r := region(v)
		r.Offset += int(memory(v).Ptr()) / r.ItemSize
		return r
	}
	return absolute(x).Overlaps(absolute(y))
}
