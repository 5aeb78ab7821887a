package difference_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/store/difference"
	"github.com/preemptd/preemptd/internal/store/packed"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/testing/synth"
)

func roundTrip(t interface{ Fatalf(string, ...any) }, base, document []byte) []byte {
	changes := difference.NewBase(base).To(document)
	if got, err := difference.Apply([]byte("spare"), base, changes); err != nil || !bytes.Equal(got, document) {
		t.Fatalf("%d bytes came back as %d others, or %v", len(document), len(got), err)
	}
	return changes
}

func TestAnyEditsComeBack(t *testing.T) {
	whole := st.JSON(t, synth.Batch(20, 1))
	rapid.Check(t, func(t *rapid.T) {
		base := whole[:rapid.IntRange(0, len(whole)).Draw(t, "length")]
		var document []byte
		for range rapid.IntRange(0, 30).Draw(t, "parts") {
			from := rapid.IntRange(0, len(base)).Draw(t, "from")
			document = append(document, base[from:rapid.IntRange(from, len(base)).Draw(t, "to")]...)
			document = append(document, rapid.SliceOfN(rapid.Byte(), 0, 12).Draw(t, "added")...)
		}
		roundTrip(t, base, document)
	})
}

func TestTheNextSnapshotCostsLittle(t *testing.T) {
	snapshot := synth.Batch(200, 1)
	base := st.JSON(t, snapshot)
	synth.Churn(snapshot, 3*time.Second, 10*time.Minute)
	next := st.JSON(t, snapshot)
	if stored, whole := len(packed.Pack(roundTrip(t, base, next))), len(packed.Pack(next)); stored > whole/20 {
		t.Errorf("the difference takes %d bytes, and the whole %d", stored, whole)
	}
}

func TestAShuffledSnapshotComesBack(t *testing.T) {
	base := st.JSON(t, synth.Batch(200, 1))
	parts := bytes.SplitAfter(base, []byte("},"))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	roundTrip(t, base, bytes.Join(parts, nil))
}

func TestTheStoredFormatStaysReadable(t *testing.T) {
	base, stored := []byte("the quick brown fox jumps over the lazy dog"), []byte("[-\x1b\xb1X\x06\x00\x06\x02 0\x00\x00\x00\x00cat!")
	if got, err := difference.Apply(nil, base, stored); err != nil || string(got) != "the quick brown cat jumps over the lazy dog!" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := difference.Apply(nil, bytes.ToUpper(base), stored); !errors.Is(err, difference.ErrDamaged) {
		t.Errorf("another base gives %v", err)
	}
}

// FuzzDifference also reads the document as a difference, which must not panic.
func FuzzDifference(f *testing.F) {
	base, next := st.JSON(f, st.Contended("c", 0)), st.JSON(f, st.Contended("another", 100))
	f.Add(base, next)
	f.Add(base, difference.NewBase(base).To(next))
	f.Fuzz(func(t *testing.T, base, document []byte) {
		roundTrip(t, base, document)
		_, _ = difference.Apply(nil, base, document)
	})
}
