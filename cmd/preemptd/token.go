package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/text/moment"
)

type tokenCommands struct {
	Create tokenCreateCommand `cmd:"" help:"Make a token and print it. From the first one on, every caller needs a token."`
	List   tokenListCommand   `cmd:"" help:"List the tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke a token, and those that it issued to apps."`
}

// tokenCreateCommand has variables of its own, so that a PREEMPTD_CLUSTER that
// was exported for another command does not change a token's rights.
type tokenCreateCommand struct {
	Role     store.Role    `required:"" env:"PREEMPTD_TOKEN_ROLE" enum:"admin,viewer,scheduler,app" help:"admin, viewer, scheduler or app."`
	Cluster  []string      `sep:"none" env:"PREEMPTD_TOKEN_CLUSTER" placeholder:"NAME" help:"A cluster that it is for; repeat for more. Without it, an admin or viewer has all."`
	App      string        `env:"PREEMPTD_TOKEN_APP" help:"The app that it is for, with --role app."`
	Name     string        `env:"PREEMPTD_TOKEN_NAME" help:"Who holds it, for the list and the audit trail (default: the role)."`
	TTL      moment.Length `name:"ttl" env:"PREEMPTD_TOKEN_TTL" placeholder:"AGE" help:"How long it lasts, such as 12h or 90d (default: until revoked)."`
	Database databaseFlags `embed:""`
}

func (c *tokenCreateCommand) Run(ctx context.Context) error {
	grant := store.Grant{
		Name: cmp.Or(c.Name, string(c.Role)), Role: c.Role, Clusters: c.Cluster, App: c.App, TTL: time.Duration(c.TTL),
	}
	if err := serve.CheckGrant(grant); err != nil {
		return err
	}
	return c.Database.with(ctx, func(db *store.Store) error {
		issued, err := db.CreateToken(ctx, grant)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Made token %d in %s. It cannot be shown again.\n", issued.ID, c.Database.database())
		_, err = fmt.Println(issued.Token)
		return err
	})
}

type tokenListCommand struct {
	Issued   bool          `help:"Also list those that were issued to apps."`
	JSON     bool          `name:"json" help:"Print JSON."`
	Database databaseFlags `embed:""`
}

func (c *tokenListCommand) Run(ctx context.Context) error {
	return c.Database.with(ctx, func(db *store.Store) error {
		tokens, err := db.Tokens(ctx, c.Issued)
		if err != nil {
			return err
		}
		if c.JSON {
			return json.NewEncoder(os.Stdout).Encode(tokens)
		}
		return serve.PrintTokens(os.Stdout, tokens)
	})
}

type tokenRevokeCommand struct {
	ID         int64         `arg:"" help:"The token's id, as in the list."`
	KeepIssued bool          `help:"Leave the tokens that it issued to apps working, as when a scheduler's token is only being replaced."`
	Database   databaseFlags `embed:""`
}

func (c *tokenRevokeCommand) Run(ctx context.Context) error {
	return c.Database.with(ctx, func(db *store.Store) error {
		issued, err := db.RevokeToken(ctx, c.ID, c.KeepIssued)
		if err != nil {
			return err
		}
		_, err = fmt.Printf("Revoked token %d, and %d that it issued.\n", c.ID, issued)
		return err
	})
}

func (f databaseFlags) with(ctx context.Context, use func(*store.Store) error) error {
	db, done, err := f.database().Borrow(ctx)
	if err != nil {
		return err
	}
	defer done()
	return use(db)
}
