package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/preemptd/preemptd/wire"
)

// secretPrefix lets people and secret scanners recognise a token.
const secretPrefix = "pmd_"

// Role says what a token may do.
type Role string

// The roles.
const (
	RoleAdmin     Role = "admin"
	RoleViewer    Role = "viewer"
	RoleScheduler Role = "scheduler"
	RoleApp       Role = "app"
)

// The errors of Authenticate.
var (
	ErrNoToken  = errors.New("this service needs a token: send the header Authorization: Bearer TOKEN")
	ErrBadToken = errors.New("the token is not valid")
)

// Caller is who is asking.
type Caller struct {
	// TokenID is 0 for the anonymous admin of an open service.
	TokenID int64
	Name    string
	Role    Role
	// Clusters is nil for every cluster.
	Clusters []string
	// App is set for RoleApp.
	App string
	// Open is set while no token has been made on the command line.
	Open bool
}

// Sees reports whether the caller's rights reach a cluster.
func (c Caller) Sees(cluster string) bool {
	return c.Clusters == nil || slices.Contains(c.Clusters, cluster)
}

// Authenticate finds who holds secret, which may be empty. Nothing is cached,
// so a revocation holds at once on every replica.
func (s *Store) Authenticate(ctx context.Context, secret string) (Caller, error) {
	return s.authenticate(ctx, `SELECT * FROM caller_of($1)`, secret, nil)
}

// authenticate runs a query that begins with the columns of caller_of($1), and scans its other columns into rest.
func (s *Store) authenticate(ctx context.Context, query, secret string, arguments []any, rest ...any) (Caller, error) {
	if !s.migrated.Load() {
		return Caller{}, ErrNotMigrated
	}
	var c Caller
	var revoked, expired pgtype.Timestamptz
	digest := sha256.Sum256([]byte(secret))
	err := s.appPool.QueryRow(ctx, query, append([]any{digest[:]}, arguments...)...).
		Scan(append([]any{&c.Open, &c.TokenID, &c.Name, (*string)(&c.Role), &c.Clusters, &c.App, &revoked, &expired}, rest...)...)
	switch {
	case err != nil:
		return Caller{}, err
	case revoked.Valid:
		return Caller{}, fmt.Errorf("%w: it was revoked at %s", ErrBadToken, revoked.Time.UTC().Format(time.RFC3339))
	case expired.Valid:
		return Caller{}, fmt.Errorf("%w: it expired at %s", ErrBadToken, expired.Time.UTC().Format(time.RFC3339))
	case c.TokenID != 0:
		return c, nil
	case secret != "":
		return Caller{}, fmt.Errorf("%w: it is unknown to this service", ErrBadToken)
	case c.Open:
		return Caller{Name: "anonymous", Role: RoleAdmin, Open: true}, nil
	}
	return Caller{}, ErrNoToken
}

// IsOpen reports whether no token has been made yet.
func (s *Store) IsOpen(ctx context.Context) (open bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT open FROM caller_of(NULL)`).Scan(&open)
	return open, err
}

// Grant describes a token to make.
type Grant struct {
	Name string
	Role Role
	// Clusters is empty for every cluster.
	Clusters []string
	App      string
	// TTL is 0 for a token that does not expire.
	TTL time.Duration
}

// CreateToken makes a token for an operator. The first one closes the service,
// and revokes the tokens that it issued while anyone could ask.
func (s *Store) CreateToken(ctx context.Context, grant Grant) (wire.IssuedToken, error) {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE tokens SET revoked_at = now() WHERE issued_by = 0 AND revoked_at IS NULL`)
	issued := queueToken(batch, grant, nil)
	err := s.pool.SendBatch(ctx, batch).Close()
	return *issued, err
}

// IssueToken makes a token at another caller's request.
func (s *Store) IssueToken(ctx context.Context, issuer Caller, grant Grant) (wire.IssuedToken, error) {
	batch := &pgx.Batch{}
	issued := queueToken(batch, grant, &issuer.TokenID)
	err := s.appPool.SendBatch(ctx, batch).Close()
	return *issued, err
}

func queueToken(batch *pgx.Batch, grant Grant, issuer *int64) *wire.IssuedToken {
	// A secret of 130 random bits cannot be guessed, so a fast hash is enough.
	issued := &wire.IssuedToken{Token: secretPrefix + rand.Text()}
	digest := sha256.Sum256([]byte(issued.Token))
	batch.Queue(`
		INSERT INTO tokens (sha256, name, role, clusters, app, issued_by, expires_at)
		VALUES ($1, $2, $3, nullif($4::text[], '{}'), $5, $6, least(
			now() + nullif($7::interval, '0'),
			-- A viewer's token stands in for its issuer, and so ends with it. An app's must last as long as the job.
			(SELECT expires_at FROM tokens WHERE id = $6 AND $3 = 'viewer')))
		RETURNING id, expires_at`,
		digest[:], grant.Name, string(grant.Role), grant.Clusters, grant.App, issuer, grant.TTL,
	).QueryRow(func(row pgx.Row) error {
		var expiresAt pgtype.Timestamptz
		err := row.Scan(&issued.ID, &expiresAt)
		issued.ExpiresAt = expiresAt.Time.UTC()
		return err
	})
	return issued
}

// Token describes a token. Its secret is not kept.
type Token struct {
	ID       int64    `json:"id"`
	Name     string   `json:"name"`
	Role     Role     `json:"role"`
	Clusters []string `json:"clusters,omitzero"`
	App      string   `json:"app,omitzero"`
	// IssuedBy is the token that asked for this one, or 0 for the open service.
	IssuedBy  *int64     `json:"issuedBy,omitzero"`
	CreatedAt time.Time  `json:"createdAt"`
	ExpiresAt *time.Time `json:"expiresAt,omitzero"`
	RevokedAt *time.Time `json:"revokedAt,omitzero"`
	Expired   bool       `json:"expired"`
}

// Tokens lists those made on the command line, and if asked those that were issued to apps.
func (s *Store) Tokens(ctx context.Context, withIssued bool) ([]Token, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT id, name, role, clusters, app, issued_by, created_at, expires_at, revoked_at, (expires_at <= now()) IS TRUE
		FROM tokens WHERE $1 OR issued_by IS NULL ORDER BY id`, withIssued)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Token])
}

// RevokeToken revokes a token and, unless keepIssued, those that it issued. It
// returns how many of those there were.
func (s *Store) RevokeToken(ctx context.Context, id int64, keepIssued bool) (issued int64, err error) {
	var found bool
	err = s.pool.QueryRow(ctx, `
		WITH revoked AS (
			UPDATE tokens SET revoked_at = coalesce(revoked_at, now())
			WHERE id = $1 OR issued_by = $1 AND $1 > 0 AND revoked_at IS NULL AND NOT $2 RETURNING id)
		SELECT count(*) FILTER (WHERE id = $1) > 0, count(*) FILTER (WHERE id <> $1) FROM revoked`,
		id, keepIssued).Scan(&found, &issued)
	if err == nil && !found {
		return 0, fmt.Errorf("token %d was %w", id, ErrNotFound)
	}
	return issued, err
}
