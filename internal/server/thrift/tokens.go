package thrift

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/delegation"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// loggedIn is the session of a known user. It answers for delegation tokens itself, since it could not verify the metastore's.
type loggedIn struct {
	*Logins
	login    delegation.Login
	provedAs string // the ticket's principal, or the token's user
	address  string
	proxy    Session
}

// moveTo holds the login to new rules, under which its name could stand for someone else in grants.
func (s *loggedIn) moveTo(l *Logins) error {
	user, err := l.Tokens.Users.Of(s.provedAs)
	switch {
	case err != nil:
		return err
	case user != s.login.User:
		return errs.Forbidden.Errorf("%s is now the user %s", s.provedAs, user)
	case s.Protection&^l.Protection != 0:
		return errs.Forbidden.Errorf("thrift_kerberos.protection allows less")
	}
	s.Logins = l
	return nil
}

// A tokenMethod also returns the token's owner, as far as the call tells.
type tokenMethod func(*loggedIn, context.Context, wire.Struct) (reply wire.Struct, owner string, _ error)

var tokenMethods = map[string]tokenMethod{
	"get_delegation_token":    (*loggedIn).issue,
	"renew_delegation_token":  (*loggedIn).renew,
	"cancel_delegation_token": (*loggedIn).cancel,
}

func (s *loggedIn) Answer(ctx context.Context, method string, args wire.Struct) (wire.Kind, wire.Encoded, bool) {
	request := auth.NewRequest(s.address)
	request.Caller.Name = s.login.User
	ctx = auth.WithRequest(ctx, request)

	answer, ours := tokenMethods[method]
	if !ours {
		return s.proxy.Answer(ctx, method, args)
	}
	ctx, observed := s.Door.Begin(ctx, method)
	reply, owner, err := answer(s, ctx, args)
	observed.End(telemetry.OutcomeOf(err))
	s.Audit.Record(ctx, method, err, s.Tokens.Catalog, fmt.Sprintf("owner:%.300s", owner))
	if err != nil {
		m, _ := hive.LookUp(method)
		reply, _ = m.Throw(telemetry.Cite(ctx, "lakegate: "+err.Error()), hive.Meta)
	}
	return wire.Reply, wire.Encode(reply), true
}

func (s *loggedIn) issue(ctx context.Context, args wire.Struct) (wire.Struct, string, error) {
	token, err := s.Tokens.Issue(ctx, s.login, args.Text(1), args.Text(2))
	if err != nil {
		return nil, cmp.Or(args.Text(1), s.login.User), err
	}
	return result(wire.String(token.Reveal())), ownerOf(token), nil
}

func (s *loggedIn) renew(ctx context.Context, args wire.Struct) (wire.Struct, string, error) {
	token, err := hive.ParseToken(args.Text(1))
	if err != nil {
		return nil, "", err
	}
	expiry, err := s.Tokens.Renew(ctx, s.login, token)
	return result(wire.I64(expiry.UnixMilli())), ownerOf(token), err
}

func (s *loggedIn) cancel(ctx context.Context, args wire.Struct) (wire.Struct, string, error) {
	token, err := hive.ParseToken(args.Text(1))
	if err != nil {
		return nil, "", err
	}
	return nil, ownerOf(token), s.Tokens.Cancel(ctx, s.login, token)
}

func ownerOf(token hive.Token) string {
	id, _ := hive.ParseTokenID(token.Identifier) // a malformed one has none
	return id.Owner
}

func result(v wire.Value) wire.Struct { return wire.Struct{{ID: 0, Value: v}} }
