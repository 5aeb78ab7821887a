// Package migrations holds the database's schema, in golang-migrate's format.
package migrations

import "embed"

// Files are applied in order when the service starts. There is no way down:
// to go back, restore a backup.
//
//go:embed *.up.sql
var Files embed.FS
