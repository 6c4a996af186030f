package kerberos

import "context"

// Check waits for a ticket-granting ticket, or for the reason why there is none.
func (l *Login) Check(ctx context.Context) error {
	_, err := l.granting.Current(ctx)
	return err
}
