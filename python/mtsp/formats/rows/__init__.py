"""Tables with one document a row: CSV and TSV, workbooks, and parquet."""

from mtsp.formats.rows.binary import read_parquet, read_workbook
from mtsp.formats.rows.delimited import read_delimited

__all__ = ["read_delimited", "read_parquet", "read_workbook"]
