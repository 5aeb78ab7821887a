package command

import (
	"context"
	"strings"
)

// Groups names a user's Unix groups. It asks id, because a program that is built without cgo would not see LDAP or SSSD.
func Groups(ctx context.Context, user string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	text, err := output(ctx, "id", "--groups", "--name", "--zero", "--", user)
	// id also fails for one group that has no name, and prints the others.
	if err != nil && (text == "" || ctx.Err() != nil) {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00"), nil
}
