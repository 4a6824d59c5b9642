package schemas

import _ "embed"

// WarehouseSQL creates the warehouse's tables, empty. Stored files are read by column name, so a column
// can be added but never renamed or given another type.
//
//go:embed warehouse.sql
var WarehouseSQL string
