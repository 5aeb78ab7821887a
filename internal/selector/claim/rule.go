package claim

import (
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// Rule is all that sets one claim selector apart: who may claim, and who may be taken. Only Entitled is required.
type Rule struct {
	// Selector is filled in by the chain.
	plan.Selector
	// Entitled is how many more containers of r may claim free room, or that of
	// opportunistic containers. With again it is for claims that the last round made.
	Entitled func(r *plan.Request, again bool) int64
	// SayClaimant writes what entitles r, ending in words that "needs" can follow. It returns the resource that
	// it spoke of, which is one of prefer if it can be, or -1. By default it speaks of the fair share.
	SayClaimant func(text *round.Text, r *plan.Request, victimApp int32, prefer resource.Set) int
	// Permission says whose guaranteed containers r's next claim may take, and returns nil for nobody's.
	Permission func(r *plan.Request) search.Permission
	// SayOwner goes with Permission. It writes why an app may lose a container to r, in the resource that its test gave.
	SayOwner func(text *round.Text, r *plan.Request, app int32, because int)

	// Level fills an empty list with how far r's leaf has come toward what it is entitled to, by default its
	// fair share. The lowest is served first, comparing item by item. Claims only ever raise it.
	Level func(to []float64, r *plan.Request) []float64
	Means Means
	// Idle is set if it makes no new claim in this round, and ByFairShare if that share is what entitles a leaf.
	Idle, ByFairShare bool
	// LastResort is for when no other set works, and includes all of Permission. With ungovernedToo it passes
	// any container that holds nothing governed. It returns nil where it would add nothing.
	LastResort func(r *plan.Request, ungovernedToo bool) search.Permission
	// Outright is the part of Permission that the allowance does not bind.
	Outright func(r *plan.Request) search.Permission
}

// Means is how a rule's claims may come by room that is not free.
type Means uint8

// The means. Moves takes a container only if there is free room for it elsewhere.
const (
	Kills Means = iota
	Moves
	FreeRoom
)
