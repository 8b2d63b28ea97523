package sort

import "github.com/gonda/gonda/internal/dtype"

// A codec maps the bits of a real dtype to unsigned keys that have the wanted order. It is a kernel
// argument, so dtypes of one size share their kernels. common.cuh mirrors it.
type codec struct {
	// One of these is XORed in, as the top bit is clear or set.
	positive, negative uint64
	// rotation is then subtracted, which takes negative NaNs round from the start to the end.
	rotation uint64
	// Keys above ceiling become it, and the key alias becomes aliased.
	ceiling, alias, aliased uint64
	// reversal is XORed in last.
	reversal uint64
}

var mantissaBits = map[dtype.DType]int{dtype.Float16: 10, dtype.Float32: 23, dtype.Float64: 52}

func allBits(d dtype.DType) uint64 { return ^uint64(0) >> (64 - 8*d.Size()) }

// losslessCodec gives each bit pattern its own key, so that sorted keys can be decoded.
func losslessCodec(d dtype.DType) codec {
	all := allBits(d)
	c, sign := codec{ceiling: all}, all^all>>1
	switch d.Kind() {
	case dtype.Signed:
		c.positive, c.negative = sign, sign
	case dtype.Float:
		c.positive, c.negative, c.rotation = sign, all, 1<<mantissaBits[d]-1
	}
	return c
}

// tyingCodec gives one key to both zeros and one to all NaNs, so that their positions order them.
func tyingCodec(d dtype.DType, descending bool) codec {
	c := losslessCodec(d)
	if d.Kind() == dtype.Float {
		c.ceiling -= 2*c.rotation - 1 // each sign has rotation NaNs
		c.aliased = c.positive - c.rotation
		c.alias = c.aliased - 1
	}
	if descending {
		c.reversal = allBits(d)
	}
	return c
}
