package wire

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

type field struct {
	node
	offset uintptr
}

// tags are the words of a field's `quern:"..."` tag.
type tags struct{ omit, descending, group bool }

func parseTags(f reflect.StructField, path string) (t tags, err error) {
	for word := range strings.SplitSeq(f.Tag.Get("quern"), ",") {
		switch strings.TrimSpace(word) {
		case "":
		case "-":
			t.omit = true
		case "desc":
			t.descending = true
		case "group":
			t.group = true
		default:
			return t, fmt.Errorf("%s has the unknown tag %q: use desc, group or -", path, word)
		}
	}
	t.omit = t.omit || f.Name == "_"
	return t, nil
}

func (p *planner) planStruct(t reflect.Type, path string, last bool) (node, error) {
	var fields []field
	flat, groupFields := true, 0
	for i := range t.NumField() {
		f := t.Field(i)
		fieldPath := path + "." + f.Name
		tags, err := parseTags(f, fieldPath)
		if err != nil {
			return node{}, err
		}
		if tags.omit {
			flat = false
			continue
		}
		descending := p.key && tags.descending
		n, err := p.plan(f.Type, fieldPath, last && i == t.NumField()-1 && !descending)
		if err != nil {
			return node{}, err
		}
		if descending {
			n = inverted(n)
		}
		if tags.group && p.key && len(p.parents) == 1 {
			if groupFields != len(fields) {
				return node{}, fmt.Errorf("%s is tagged group, but a field before it is not: put the group's fields first", fieldPath)
			}
			groupFields++
		}
		fields, flat = append(fields, field{n, f.Offset}), flat && n.flat
	}
	if len(fields) == 1 && t.NumField() == 1 {
		return fields[0].node, nil // a wrapper costs nothing
	}
	n := structNode(fields, groupFields)
	n.flat = flat
	return n, nil
}

func structNode(fields []field, groupFields int) node {
	group, grouped := fields, 0 < groupFields && groupFields < len(fields)
	if grouped {
		group = fields[:groupFields]
	}
	return node{
		grouped: grouped,
		encode: func(dst []byte, p unsafe.Pointer) []byte {
			for i := range fields {
				dst = fields[i].encode(dst, unsafe.Add(p, fields[i].offset))
			}
			return dst
		},
		decode: func(r *reader, p unsafe.Pointer) {
			for i := range fields {
				if grouped && i == groupFields {
					r.afterGroup = len(r.rest)
				}
				fields[i].decode(r, unsafe.Add(p, fields[i].offset))
			}
		},
		hash: func(p unsafe.Pointer) (hash uint32) {
			if len(group) == 1 {
				return group[0].hashOf(unsafe.Add(p, group[0].offset))
			}
			for i := range group {
				hash = (hash ^ group[i].hashOf(unsafe.Add(p, group[i].offset))) * 0x9e3779b1
				hash ^= hash >> 15
			}
			return hash
		},
	}
}

// inverted reverses the order of an encoding that marks its own end.
func inverted(n node) node {
	invert := func(b []byte) []byte {
		for i := range b {
			b[i] = ^b[i]
		}
		return b
	}
	return node{
		encode: func(dst []byte, p unsafe.Pointer) []byte {
			start := len(dst)
			dst = n.encode(dst, p)
			invert(dst[start:])
			return dst
		},
		decode: func(r *reader, p unsafe.Pointer) {
			rest := r.rest
			r.rest = invert(bytes.Clone(rest))
			n.decode(r, p)
			r.rest = rest[len(rest)-len(r.rest):]
		},
		hash: n.hashOf,
		flat: n.flat,
	}
}
