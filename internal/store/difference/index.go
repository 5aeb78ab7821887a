package difference

import (
	"encoding/binary"
	"math/bits"
)

const (
	blockBytes = 32
	// blockStride is how far apart the indexed blocks start.
	blockStride = 64
	// ambiguous marks a block that the base has more than once, and so says nothing of a place.
	ambiguous = 1<<26 - 1
)

// index finds blocks of a base by their hashes. A slot has a block's number,
// from 1, under the mask ambiguous, and more of its hash above that.
type index []uint32

func indexOf(base []byte) index {
	count := min(len(base)/blockStride, ambiguous-1)
	blocks := make(index, count+1)
	for block := range count {
		slot, tag := blocks.locate(base[block*blockStride:])
		if *slot == 0 {
			*slot = tag | uint32(block+1)
		} else if *slot&^ambiguous == tag {
			*slot |= ambiguous
		}
	}
	return blocks
}

func (x index) locate(text []byte) (slot *uint32, tag uint32) {
	const odd = 0x9e3779b97f4a7c15
	block, word := (*[blockBytes]byte)(text), binary.LittleEndian.Uint64
	a, b := bits.Mul64(word(block[:])^odd, word(block[8:])^odd>>1)
	c, d := bits.Mul64(word(block[16:])^odd>>2, word(block[24:])^odd>>3)
	hash := (a ^ b + c ^ d) * odd
	return &x[hash>>32*uint64(len(x))>>32], uint32(hash) &^ ambiguous
}

// find returns where the base may have the block that text begins with.
func (x index) find(text []byte) (from int, found bool) {
	slot, tag := x.locate(text)
	block := *slot ^ tag
	return (int(block) - 1) * blockStride, block > 0 && block < ambiguous
}
