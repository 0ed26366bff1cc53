package ecma

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// The names of the groups that stand for lookarounds.
const (
	ahead     = "ahead"
	notAhead  = "notAhead"
	behind    = "behind"
	notBehind = "notBehind"
)

// program is an automaton that follows all ways through a pattern at once, so
// it reads a text once and never backtracks. Go's regexp does the same, but
// has no lookarounds, and can be neither counted nor stopped.
type program struct {
	*syntax.Prog
	// looks has the lookarounds, by the number of the capture slot that opens each.
	looks map[uint32]*program
	// anchored says that a match can start only where the run does.
	anchored          bool
	backward, negated bool
}

func compileProgram(translated string) (*program, error) {
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &program{}
	if err := p.compile(tree); err != nil {
		return nil, err
	}
	p.anchored = p.StartCond()&syntax.EmptyBeginText != 0
	return p, nil
}

func (p *program) compile(tree *syntax.Regexp) (err error) {
	if err := p.prepare(tree); err != nil {
		return err
	}
	p.Prog, err = syntax.Compile(tree.Simplify())
	return err
}

// prepare moves each lookaround into a program of its own, and leaves an empty
// group in its place. It also reverses a pattern that is to read backward.
func (p *program) prepare(tree *syntax.Regexp) error {
	if name := tree.Name; name != "" {
		look := &program{
			anchored: true,
			backward: name == behind || name == notBehind,
			negated:  name == notAhead || name == notBehind,
		}
		if p.looks == nil {
			p.looks = map[uint32]*program{}
		}
		p.looks[uint32(2*tree.Cap)] = look
		inner := tree.Sub[0]
		tree.Sub[0] = &syntax.Regexp{Op: syntax.OpEmptyMatch}
		return look.compile(inner)
	}
	if p.backward && tree.Op == syntax.OpConcat {
		slices.Reverse(tree.Sub)
	}
	if p.backward && tree.Op == syntax.OpLiteral {
		tree.Rune = slices.Clone(tree.Rune) // The parser lets literals share memory.
		slices.Reverse(tree.Rune)
	}
	for _, sub := range tree.Sub {
		if err := p.prepare(sub); err != nil {
			return err
		}
	}
	return nil
}

// threads are the instructions that a run has reached.
type threads struct {
	// now are for the present position, and next for the one after its character.
	now, next []uint32
	// visited has the last round in which each instruction ran. A round is one position of one run.
	visited []uint64
	round   uint64
}

// run reports whether p matches text from the offset at. Level counts the lookarounds around p.
func (m *Matcher) run(p *program, text []byte, at, level int) bool {
	if level == len(m.levels) {
		m.levels = append(m.levels, &threads{})
	}
	t := m.levels[level]
	if len(t.visited) < len(p.Inst) {
		t.visited = make([]uint64, len(p.Inst))
	}
	t.now = append(t.now[:0], uint32(p.Start))
	for {
		char, width := after(text, at)
		if p.backward {
			char, width = before(text, at)
		}
		matched, steps := m.advance(p, text, at, level, char)
		m.gaveUp = m.gaveUp || !m.Spend(steps)
		if matched || m.gaveUp || width == 0 || p.anchored && len(t.next) == 0 {
			return matched
		}
		t.now, t.next, at = t.next, t.now, at+width
		if !p.anchored {
			t.now = append(t.now, uint32(p.Start))
		}
	}
}

// advance runs the threads of one position until each has ended or taken char.
func (m *Matcher) advance(p *program, text []byte, at, level int, char rune) (matched bool, steps int) {
	t := m.levels[level]
	t.round++
	t.next = t.next[:0]
	for i := 0; i < len(t.now) && !m.gaveUp; i++ {
		pc := t.now[i]
		if t.visited[pc] == t.round {
			continue
		}
		t.visited[pc] = t.round
		switch inst := &p.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return true, len(t.now)
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			t.now = append(t.now, inst.Out, inst.Arg)
		case syntax.InstNop:
			t.now = append(t.now, inst.Out)
		case syntax.InstCapture:
			if look := p.looks[inst.Arg]; look == nil || m.run(look, text, at, level+1) != look.negated {
				t.now = append(t.now, inst.Out)
			}
		case syntax.InstEmptyWidth:
			left, _ := before(text, at)
			right, _ := after(text, at)
			if syntax.EmptyOp(inst.Arg)&^syntax.EmptyOpContext(left, right) == 0 {
				t.now = append(t.now, inst.Out)
			}
		default:
			if char >= 0 && inst.MatchRune(char) {
				t.next = append(t.next, inst.Out)
			}
		}
	}
	return false, len(t.now)
}

// after returns the character at an offset and the way to its other side, or -1 and 0 at the end.
func after(text []byte, at int) (char rune, width int) {
	if at == len(text) {
		return -1, 0
	}
	return utf8.DecodeRune(text[at:])
}

// before is [after] for the character that ends at the offset. Its width is negative.
func before(text []byte, at int) (char rune, width int) {
	if at == 0 {
		return -1, 0
	}
	char, width = utf8.DecodeLastRune(text[:at])
	return char, -width
}
