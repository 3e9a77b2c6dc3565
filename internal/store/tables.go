package store

import (
	"encoding/binary"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"qz/internal/fault"
	"qz/internal/table"
	"qz/internal/words"
)

var (
	aboutKey   = []byte("about")
	rowsBucket = []byte("rows")
	tableName  = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN _.-]*$`)
)

// Tables gives access to the tables that one owner may use. Each method is one transaction, on disk when it returns.
type Tables struct {
	db    *database
	owner string
}

// Tables returns the tables made under an owner's name or, for "", all of them.
func (s *Store) Tables(owner string) Tables { return Tables{s.db, owner} }

// About describes a table.
type About struct {
	Name string `json:"table"`
	// Columns are in first-seen order, and are never removed.
	Columns []string `json:"columns"`
	// Key holds the key columns of the latest write that named any.
	Key     []string  `json:"key,omitempty"`
	Rows    int       `json:"total"`
	Owner   string    `json:"owner,omitempty"`
	Updated time.Time `json:"updated"`
}

// CheckName returns an error if a table cannot have the name.
func CheckName(name string) error {
	if !tableName.MatchString(name) || words.Len(name) > 64 {
		return fault.New(fault.InvalidArguments,
			"table %s must be up to 64 letters, digits, spaces, dots, dashes and underscores.", words.Quote(name))
	}
	return nil
}

// openTable is a table within a transaction.
type openTable struct {
	About
	bucket, rows *bolt.Bucket
	places       map[string]int
}

func load(tx *bolt.Tx, name string) (*openTable, error) {
	bucket := tx.Bucket(tablesBucket).Bucket([]byte(name))
	if bucket == nil {
		return nil, nil
	}
	t := &openTable{bucket: bucket, rows: bucket.Bucket(rowsBucket), places: map[string]int{}}
	if err := json.Unmarshal(bucket.Get(aboutKey), &t.About); err != nil {
		return nil, garbled("table " + words.Quote(name))
	}
	for at, column := range t.Columns {
		t.places[column] = at
	}
	// Rows are added at the end, so pages need no room for later ones.
	t.rows.FillPercent = 0.95
	return t, nil
}

func (ts Tables) reaches(t *openTable) bool {
	return t != nil && (ts.owner == "" || t.Owner == ts.owner)
}

func (ts Tables) open(tx *bolt.Tx, name string) (*openTable, error) {
	t, err := load(tx, name)
	if err != nil || ts.reaches(t) {
		return t, err
	}
	all, err := ts.list(tx)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(all))
	for at, each := range all {
		names[at] = each.Name
	}
	failure := fault.New(fault.TableNotFound, "there is no table %s.", words.Quote(name))
	if len(names) == 0 {
		return nil, failure.Advise("There are none yet; insert, upsert, import and extract make one.")
	}
	return nil, failure.Advise("The tables are: %s.", words.Clip(strings.Join(names, ", "), 600))
}

func (ts Tables) openOrCreate(tx *bolt.Tx, name string) (*openTable, error) {
	t, err := load(tx, name)
	if err != nil || ts.reaches(t) {
		return t, err
	} else if t != nil {
		return nil, fault.New(fault.Blocked,
			"the name %s is taken by a table outside this session's limits.", words.Quote(name)).
			Advise("Use another name.")
	}
	if err := CheckName(name); err != nil {
		return nil, err
	}
	bucket, err := tx.Bucket(tablesBucket).CreateBucket([]byte(name))
	if err == nil {
		_, err = bucket.CreateBucket(rowsBucket)
	}
	if err == nil {
		err = putJSON(bucket, aboutKey, About{Name: name, Columns: []string{}, Owner: ts.owner})
	}
	if err != nil {
		return nil, err
	}
	return load(tx, name)
}

// List describes the tables, by name.
func (ts Tables) List() (all []About, err error) {
	err = ts.db.View(func(tx *bolt.Tx) (err error) {
		all, err = ts.list(tx)
		return err
	})
	return all, err
}

func (ts Tables) list(tx *bolt.Tx) ([]About, error) {
	all := []About{}
	err := tx.Bucket(tablesBucket).ForEachBucket(func(name []byte) error {
		t, err := load(tx, string(name))
		if ts.reaches(t) {
			all = append(all, t.About)
		}
		return err
	})
	return all, err
}

// require refuses a column that the table does not have, so that a typo does not look like an empty result.
func (t *openTable) require(columns []string) error {
	for _, column := range columns {
		if _, known := t.places[column]; !known && len(t.Columns) > 0 {
			return fault.New(fault.InvalidArguments, "table %s has no column %s.", words.Quote(t.Name), words.Quote(column)).
				Show("Its columns: " + strings.Join(t.Columns, " | "))
		}
	}
	return nil
}

func (t *openTable) place(column string) (int, error) {
	at, known := t.places[column]
	if !known {
		at = len(t.Columns)
		if at == table.MostColumns {
			return 0, fault.New(fault.LimitExceeded,
				"table %s would have over %d columns.", words.Quote(t.Name), table.MostColumns)
		}
		t.places[column], t.Columns = at, append(t.Columns, column)
	}
	return at, nil
}

func rowKey(id uint64) []byte { return binary.BigEndian.AppendUint64(nil, id) }

func (t *openTable) put(id uint64, row table.Row) error {
	encoded, err := t.encode(row)
	if err != nil {
		return err
	}
	return t.rows.Put(rowKey(id), encoded)
}

// encode writes each cell as its column's index, its length and its JSON, so that a scan has no JSON to parse.
func (t *openTable) encode(row table.Row) ([]byte, error) {
	size := 0
	for _, cell := range row {
		size += len(cell.Value) + 3
	}
	encoded := make([]byte, 0, size)
	for _, cell := range row {
		at, err := t.place(cell.Column)
		if err != nil {
			return nil, err
		}
		encoded = binary.AppendUvarint(binary.AppendUvarint(encoded, uint64(at)), uint64(len(cell.Value)))
		encoded = append(encoded, cell.Value...)
	}
	return encoded, nil
}

// decode reads a row, reusing the memory of `into`. The row's values are valid only during the transaction.
func (t *openTable) decode(data []byte, into table.Row) (table.Row, error) {
	row := into[:0]
	for len(data) > 0 {
		at, first := binary.Uvarint(data)
		length, second := binary.Uvarint(data[max(first, 0):])
		if first <= 0 || second <= 0 || at >= uint64(len(t.Columns)) || length > uint64(len(data)-first-second) {
			return nil, garbled("a row of table " + words.Quote(t.Name))
		}
		data = data[first+second:]
		row, data = append(row, table.Cell{Column: t.Columns[at], Value: slices.Clip(data[:length])}), data[length:]
	}
	return row, nil
}

func (t *openTable) get(id uint64) (table.Row, error) { return t.decode(t.rows.Get(rowKey(id)), nil) }

// scan visits every row in the order of its insertion. The row is reused for the next.
func (t *openTable) scan(visit func(id uint64, row table.Row)) error {
	var row table.Row
	return t.rows.ForEach(func(key, data []byte) (err error) {
		if row, err = t.decode(data, row); err == nil {
			visit(binary.BigEndian.Uint64(key), row)
		}
		return err
	})
}
