package hive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// A lock belongs to no connection, and its holder may come back through
// another replica. So a relayed lock bears its sender's address, after its host name.

const relayedMark = " via lakegate for "

func senderMark(address string) string { return relayedMark + address }

// Sender stands for the address of a user who has logged in, so that its locks are its own.
func Sender(user, address string) string {
	const maxUser = 48 // the whole mark must fit in a host name
	if len(user) > maxUser {
		sum := sha256.Sum256([]byte(user))
		user = hex.EncodeToString(sum[:maxUser/2])
	}
	return user + " at " + address
}

// MarkLock returns the arguments of a call of lock, marked as sent from address.
func MarkLock(args wire.Struct, address string) wire.Struct {
	const host, maxHost = 4, 128
	request, ok := wire.Lookup[wire.Struct](args, 1)
	if !ok {
		return args
	}
	name, mark := request.Text(host), senderMark(address)
	name = strings.ToValidUTF8(name[:min(len(name), maxHost-len(mark))], "")
	return args.With(1, request.With(host, wire.String(name+mark)))
}

// KeepUnlocking goes on, in the background, with a client's call of unlock that
// could not be passed on. Clients give up on one, and before 4.2 the lock would stay for ever.
func (c *Client) KeepUnlocking(id int64) {
	if id != 0 {
		l := &Lock{client: c, id: id}
		c.background.owe(func(ctx context.Context) {
			for pace := retryPace(); pace.wait(ctx); {
				if err := l.unlockOnce(ctx); err == nil || Threw(err, TxnOpen) {
					return
				}
			}
		})
	}
}

// LockID returns the lock that the arguments of a call of unlock name.
func LockID(args wire.Struct) int64 {
	return int64(wire.Get[wire.I64](wire.Get[wire.Struct](args, 1), 1))
}

// LockOf returns the id of a granted lock on the table that was sent from address, or 0 if there is none.
// Any kind will do, since each keeps out the exclusive one that Iceberg's writers need.
func (c *Client) LockOf(ctx context.Context, table TableName, address string) (int64, error) {
	locks, err := c.queue(ctx, lockedTable(table))
	for _, q := range locks {
		if q.acquired && strings.HasSuffix(q.host, senderMark(address)) {
			return q.id, nil
		}
	}
	return 0, err
}

// IsForeignLock reports whether there is a lock with that id which was not relayed for user, or with
// no user, for anyone. Such are lakegate's own, and those of a writer that goes around it.
func (c *Client) IsForeignLock(ctx context.Context, id int64, user string) (bool, error) {
	mark := relayedMark
	if user != "" {
		mark = senderMark(Sender(user, ""))
	}
	locks, err := c.queue(ctx, wire.Struct{})
	return slices.ContainsFunc(locks, func(q queued) bool { return q.id == id && !strings.Contains(q.host, mark) }), err
}
