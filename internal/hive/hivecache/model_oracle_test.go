package hivecache

import (
	"errors"
	"slices"
	"time"
)

// change is a write that some answers depend on.
type change struct {
	step      int
	at        time.Duration
	announced bool
	told      bool // lakegate made it, or relayed its event
}

// answer is what the source said, and at which step.
type answer struct {
	facts facts
	step  int
}

type read struct {
	question *question
	step     int
	at       time.Duration
	answer   answer
	err      error
}

// judge is the oracle: an answer may lack only the changes that were younger than their bound when the read began.
func (w *world) judge(r read) {
	if r.err != nil {
		if !errors.Is(r.err, errInjected) {
			w.violate("%s failed: %v", r.question.key, r.err)
		}
		return
	}
	w.note("the read of step %d got %s as of step %d", r.step, r.question.key, r.answer.step)
	for _, c := range r.question.changes {
		if c.step < r.answer.step || c.step > r.step {
			continue
		}
		bound := modelTTL
		if c.told {
			bound = 0
		} else if c.announced {
			bound = w.within
		}
		if age := r.at - c.at; age >= bound {
			w.violate("the read of step %d got %s as of step %d, without the change of step %d, %v earlier", r.step, r.question.key, r.answer.step, c.step, age)
			return
		}
		w.count("old answer within its bound")
	}
	if r.answer.step < r.step {
		w.count(happening("earlier answer reused: " + r.question.kind))
	}
}

func (w *world) record(before *objects, announced bool) *change {
	c := &change{step: w.step, at: w.now(), announced: announced}
	for _, q := range w.questions {
		if q.answer(before) != q.answer(&w.objects) {
			q.changes = append(q.changes, c)
			w.favour(q)
		}
	}
	for _, r := range w.source.replies(false) {
		if slices.Contains(r.question.changes, c) {
			w.count("load held across a change")
		}
	}
	return c
}
