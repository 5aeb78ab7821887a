package cluster

import (
	"hash/maphash"
	"math/bits"
	"strings"
)

// hashIndex finds the entries of a list by their text, in a quarter of a map's
// memory and with nothing for the collector to scan.
type hashIndex struct {
	// seed keeps a caller from choosing texts that collide, and changes no result.
	seed maphash.Seed
	// Each slot is 0, or half of a hash above an index plus one.
	slots []uint64
}

func newHashIndex(room int) hashIndex {
	h := hashIndex{seed: maphash.MakeSeed()}
	h.reset(room)
	return h
}

// reset empties h and makes room. Hashes stay good.
func (h *hashIndex) reset(room int) { h.slots = make([]uint64, 1<<bits.Len(uint(room*3/2))) }

func (h *hashIndex) hash(text string) uint32 { return uint32(maphash.String(h.seed, text)) }

// find returns the entry with this hash that matches, or None.
func (h *hashIndex) find(hash uint32, matches func(int32) bool) int32 {
	mask := uint32(len(h.slots) - 1)
	for at := hash & mask; h.slots[at] != 0; at = (at + 1) & mask {
		if slot := h.slots[at]; uint32(slot>>32) == hash && matches(int32(slot)-1) {
			return int32(slot) - 1
		}
	}
	return None
}

// insert needs room for one more.
func (h *hashIndex) insert(hash uint32, index int32) {
	mask := uint32(len(h.slots) - 1)
	at := hash & mask
	for h.slots[at] != 0 {
		at = (at + 1) & mask
	}
	h.slots[at] = uint64(hash)<<32 | uint64(index+1)
}

// names numbers texts in the order in which they are first seen. The empty text is always 0.
type names struct {
	list    []string
	numbers map[string]int32
}

func newNames() names { return names{[]string{""}, map[string]int32{}} }

// number reports too whether name is new.
func (n *names) number(name string) (int32, bool) {
	if name == "" {
		return 0, false
	}
	number, known := n.numbers[name]
	if !known {
		// Copies lie close together, and so are found in the cache.
		number, n.list = int32(len(n.list)), push(n.list, strings.Clone(name))
		n.numbers[n.list[number]] = number
	}
	return number, !known
}
