package model

import "encoding/json"

// PackageCodes is a list of codes, which in JSON may also be just one.
type PackageCodes []PackageCode

// UnmarshalJSON implements json.Unmarshaler.
func (c *PackageCodes) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = make(PackageCodes, 1)
		return json.Unmarshal(data, &(*c)[0])
	}
	return json.Unmarshal(data, (*[]PackageCode)(c))
}
