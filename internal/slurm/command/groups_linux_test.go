package command

import (
	"slices"
	"testing"
)

func TestAUsersGroupsAreFoundOrSaidToBeUnknown(t *testing.T) {
	if groups, err := Groups(t.Context(), "root"); err != nil || !slices.Contains(groups, "root") {
		t.Errorf("root is in %q: %v", groups, err)
	}
	for _, user := range []string{"no-such-user", "--help"} {
		if groups, err := Groups(t.Context(), user); err == nil {
			t.Errorf("%s is in %q", user, groups)
		}
	}
}
