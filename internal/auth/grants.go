package auth

import "strings"

// GroupPrefix marks a grant's subject as a group.
const GroupPrefix = "group:"

// Reserved reports whether a grant to name is to something else than one caller.
func Reserved(name string) bool { return name == Anonymous || strings.HasPrefix(name, GroupPrefix) }

// Grant gives a level on a name and on all below it.
type Grant struct {
	To    string // a caller's name, or GroupPrefix and a group's
	Allow Level
	On    []string // a catalog and a local path in it; empty for everything
}

// Spelling returns the spelling that stands for every way to write one part of a local path in a catalog.
type Spelling func(catalog, part string) string

// Grants says what each caller may do. Grants only add, and do not depend on what
// exists: one on a.b covers the table of that name, and the namespace too.
type Grants struct {
	callers, groups tree // by name, and then by the parts of what is granted
	spelling        Spelling
}

type tree struct {
	here     Level // granted on this very name
	highest  Level // granted on it or below it
	children map[string]*tree
}

// NewGrants indexes grants, so that a check costs the same however many there are.
func NewGrants(grants []Grant, spelling Spelling) *Grants {
	g := &Grants{spelling: spelling}
	for _, grant := range grants {
		subjects := &g.callers
		subject, isGroup := strings.CutPrefix(grant.To, GroupPrefix)
		if isGroup {
			subjects = &g.groups
		}
		t := subjects.grow(subject, grant.Allow)
		for i := range grant.On {
			t = t.grow(g.key(grant.On, i), grant.Allow)
		}
		t.here = max(t.here, grant.Allow)
	}
	return g
}

// grow returns the child called key, at or below which level is granted.
func (t *tree) grow(key string, level Level) *tree {
	if t.children == nil {
		t.children = map[string]*tree{}
	}
	child := t.children[key]
	if child == nil {
		child = &tree{}
		t.children[key] = child
	}
	child.highest = max(child.highest, level)
	return child
}

func (g *Grants) key(name []string, i int) string {
	if i == 0 {
		return name[0]
	}
	return g.spelling(name[0], name[i])
}

// Rights are what a caller holds around one name.
type Rights struct {
	Whole Level // on all of it: granted at or above the name
	Part  Level // on some of it: granted at, above or below the name
}

// Of returns c's rights on a name: a catalog and a local path in it, or nothing for the whole server.
func (g *Grants) Of(c Caller, name []string) Rights {
	rights := g.add(Rights{}, g.callers.children[c.Name], name)
	for _, group := range c.Groups {
		rights = g.add(rights, g.groups.children[group], name)
	}
	return rights
}

// add raises r by the grants of one subject, who may have none.
func (g *Grants) add(r Rights, t *tree, name []string) Rights {
	for i := 0; t != nil; i++ {
		r.Whole = max(r.Whole, t.here)
		if i == len(name) {
			r.Part = max(r.Part, t.highest)
			break
		}
		t = t.children[g.key(name, i)]
	}
	r.Part = max(r.Part, r.Whole)
	return r
}
