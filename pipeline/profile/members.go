package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"crowdpick/internal/strictjson"
)

// member is a key of a JSON object, and its value as written.
type member struct {
	name  string
	value json.RawMessage
}

// writtenLine is a line of an update, with its tags by name.
type writtenLine struct {
	userID, did json.RawMessage
	tags        []member
}

func byName(a, b member) int { return cmp.Compare(a.name, b.name) }

// decodeLine reads any valid JSON object, and says what is wrong with it as a line.
func decodeLine(line []byte) (writtenLine, error) {
	var written struct {
		UserID json.RawMessage            `json:"userId"`
		DID    json.RawMessage            `json:"did"`
		Tags   map[string]json.RawMessage `json:"tags"`
		// What detail gives can be sent back. These two are only for reading.
		DIDs    json.RawMessage `json:"dids"`
		Expires json.RawMessage `json:"expires"`
	}
	err := strictjson.Decode("", line, &written)
	decoded := writtenLine{userID: written.UserID, did: written.DID}
	for name, value := range written.Tags {
		decoded.tags = append(decoded.tags, member{name, value})
	}
	slices.SortFunc(decoded.tags, byName)
	return decoded, err
}

// splitLine is decodeLine, several times faster, for a line that has nothing wrong or unusual. It is false for any other.
func splitLine(line []byte) (split writtenLine, ok bool) {
	members, ok := membersOf(line)
	for _, m := range members {
		switch {
		case m.name == "userId":
			split.userID = m.value
		case m.name == "did":
			split.did = m.value
		case m.name != "tags" || m.value[0] != '{':
			return split, false
		case ok:
			split.tags, ok = membersOf(m.value)
		}
	}
	return split, ok
}

// membersOf gives the members of a valid JSON object by name. It is false if a name is given twice.
func membersOf(object []byte) (members []member, ok bool) {
	members = make([]member, 0, 8)
	// The name is object[from:colon], and the value runs from there to a comma or the end.
	from, colon, depth := 1, 0, 0
	for at := 1; at < len(object); at++ {
		switch letter := object[at]; {
		case letter == '"':
			at = closingQuote(object, at)
		case letter == '{' || letter == '[':
			depth++
		case depth > 0 && (letter == '}' || letter == ']'):
			depth--
		case depth == 0 && letter == ':':
			colon = at
		case depth == 0 && colon > 0 && (letter == ',' || letter == '}'):
			members = append(members, member{unquote(bytes.TrimSpace(object[from:colon])), bytes.TrimSpace(object[colon+1 : at])})
			from = at + 1
		}
	}
	slices.SortFunc(members, byName)
	for i := 1; i < len(members); i++ {
		if members[i].name == members[i-1].name {
			return nil, false
		}
	}
	return members, true
}

// closingQuote finds the end of the string that begins at a place of valid JSON.
func closingQuote(text []byte, at int) int {
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at
}
