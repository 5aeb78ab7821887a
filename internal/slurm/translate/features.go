package translate

import (
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// matching is nodes on any of which a job's --constraint holds. As in Slurm, the
// operators have no precedence.
//
// Two forms are about the nodes together, and are read more strictly than Slurm
// does, so that room is never made where the job could not start: "[a|b]", all of
// one kind, is taken as the first that any node has, and "a*2" as "a".
func matching(constraint string, byFeature nodeSets) *bitset.BitSet {
	// A level is an open bracket: the nodes so far, and the operator that joins the next to them.
	type level struct {
		nodes             *bitset.BitSet
		opening, operator byte
	}
	levels := []level{{nodes: new(bitset.BitSet), operator: '|'}}
	join := func(nodes *bitset.BitSet) {
		switch top := levels[len(levels)-1]; {
		case top.operator != '|':
			top.nodes.InPlaceIntersection(nodes)
		case top.opening != '[' || top.nodes.None():
			top.nodes.InPlaceUnion(nodes)
		}
	}
	for constraint != "" {
		length := 1
		switch symbol := constraint[0]; symbol {
		case '&', ',', '|':
			levels[len(levels)-1].operator = symbol
		case '(', '[':
			levels = append(levels, level{new(bitset.BitSet), symbol, '|'})
		case ')', ']':
			if len(levels) == 1 {
				return noNodes
			}
			closed := levels[len(levels)-1]
			levels = levels[:len(levels)-1]
			join(closed.nodes)
		default:
			length = strings.IndexAny(constraint+"&", "&,|()[]")
			if name, _, _ := strings.Cut(constraint[:length], "*"); name != "" {
				join(byFeature.of(name))
			}
		}
		constraint = constraint[length:]
	}
	if len(levels) > 1 {
		return noNodes
	}
	return levels[0].nodes
}
