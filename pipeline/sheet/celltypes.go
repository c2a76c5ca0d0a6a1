package sheet

import (
	"archive/zip"
	"encoding/xml"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// excelDigits is how many digits of a number a spreadsheet keeps. It makes zeros of the rest.
const excelDigits = 15

func mayBeRounded(stored string) bool {
	return len(stored) > excelDigits && stored[0] != '0' && strings.Trim(stored[excelDigits:], "0") == "" && IsDigits([]byte(stored))
}

// asRounded spells such a number as Excel itself stores it.
func asRounded(digits string) string {
	return digits[:1] + "." + digits[1:excelDigits] + "E+" + strconv.Itoa(len(digits)-1)
}

// cellTypes tells numbers from text, which excelize does only with the whole sheet in memory.
type cellTypes struct {
	archive     *zip.ReadCloser
	decoder     *xml.Decoder
	row, column int
}

func openCellTypes(file *excelize.File, sheet string) (*cellTypes, error) {
	archive, err := zip.OpenReader(file.Path)
	if err != nil {
		return nil, err
	}
	part, err := openSheetPart(archive, file, sheet)
	if err != nil {
		archive.Close()
		return nil, err
	}
	return &cellTypes{archive: archive, decoder: xml.NewDecoder(part)}, nil
}

func openSheetPart(archive fs.FS, file *excelize.File, sheet string) (fs.File, error) {
	var relations struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	content, err := fs.ReadFile(archive, "xl/_rels/workbook.xml.rels")
	if err != nil {
		return nil, err
	}
	if err := xml.Unmarshal(content, &relations); err != nil {
		return nil, err
	}
	for _, listed := range file.WorkBook.Sheets.Sheet {
		for _, relation := range relations.All {
			if listed.Name != sheet || listed.ID != relation.ID {
				continue
			}
			if whole, ok := strings.CutPrefix(relation.Target, "/"); ok {
				return archive.Open(whole)
			}
			return archive.Open(path.Join("xl", relation.Target))
		}
	}
	return nil, fs.ErrNotExist
}

// isNumber must be asked about filled cells, in the order of the sheet. Both places count from 1.
func (c *cellTypes) isNumber(row, column int) (bool, error) {
	for {
		token, err := c.decoder.RawToken()
		if err != nil {
			return false, err
		}
		element, _ := token.(xml.StartElement)
		switch place := attribute(element, "r"); element.Name.Local {
		case "row":
			if c.row, c.column = c.row+1, 0; place != "" {
				c.row, err = strconv.Atoi(place)
			}
		case "c":
			if c.column++; place != "" {
				c.column, _, err = excelize.CellNameToCoordinates(place)
			}
			if c.row == row && c.column == column {
				kind := attribute(element, "t")
				return kind == "" || kind == "n", err
			}
		}
		if err != nil {
			return false, err
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
