package serve

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/text/terminal"
)

// CheckGrant refuses a token that would have other rights than its maker meant.
func CheckGrant(grant store.Grant) error {
	switch {
	case slices.Contains(grant.Clusters, ""):
		return errors.New("--cluster is empty")
	case grant.TTL < 0 || grant.TTL > 0 && grant.TTL < time.Second:
		return errors.New("--ttl must be a second or more")
	case grant.Role == store.RoleScheduler && len(grant.Clusters) == 0:
		return errors.New("a scheduler's token needs --cluster")
	case grant.Role == store.RoleApp && (len(grant.Clusters) != 1 || grant.App == ""):
		return errors.New("an app's token needs one --cluster and --app")
	case grant.Role != store.RoleApp && grant.App != "":
		return errors.New("--app is only for --role app")
	}
	return nil
}

// PrintTokens writes a table for people.
func PrintTokens(out io.Writer, tokens []store.Token) error {
	var rows [][]string
	for _, token := range tokens {
		clusters, state := "(all)", "active"
		if token.Clusters != nil {
			clusters = strings.Join(token.Clusters, ",")
		}
		switch {
		case token.RevokedAt != nil:
			state = "revoked"
		case token.Expired:
			state = "expired"
		case token.ExpiresAt != nil:
			state = "active until " + token.ExpiresAt.UTC().Format(time.RFC3339)
		}
		rows = append(rows, []string{
			fmt.Sprint(token.ID), token.Name, string(token.Role), clusters, token.App, token.CreatedAt.UTC().Format(time.RFC3339), state,
		})
	}
	return terminal.Table(out, []string{"ID", "NAME", "ROLE", "CLUSTERS", "APP", "CREATED", "STATE"}, rows)
}
