"""One row for each entity of a whole corpus."""

from mtsp.outputs.entities.table import entity_table, write_entities

__all__ = ["entity_table", "write_entities"]
