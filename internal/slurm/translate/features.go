package translate

import (
	"math/big"
	"strings"
)

// matching is nodes on any of which a job's --constraint holds. As in Slurm, the
// operators have no precedence.
//
// Two forms are about the nodes together, and are read more strictly than Slurm
// does, so that room is never made where the job could not start: "[a|b]", all of
// one kind, is taken as the first that any node has, and "a*2" as "a".
func matching(constraint string, byFeature nodeSets) *big.Int {
	// A level is an open bracket: the nodes so far, and the operator that joins the next to them.
	type level struct {
		nodes             *big.Int
		opening, operator byte
	}
	levels := []level{{nodes: new(big.Int), operator: '|'}}
	join := func(nodes *big.Int) {
		switch top := levels[len(levels)-1]; {
		case top.operator != '|':
			top.nodes.And(top.nodes, nodes)
		case top.opening != '[' || top.nodes.Sign() == 0:
			top.nodes.Or(top.nodes, nodes)
		}
	}
	for constraint != "" {
		length := 1
		switch symbol := constraint[0]; symbol {
		case '&', ',', '|':
			levels[len(levels)-1].operator = symbol
		case '(', '[':
			levels = append(levels, level{new(big.Int), symbol, '|'})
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
