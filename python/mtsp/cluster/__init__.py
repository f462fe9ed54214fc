"""Work on a Dask cluster, and prediction over many files. Dask is imported only to connect."""

from mtsp.cluster.connection import Cluster, connect
from mtsp.cluster.partitions import Totals, predict_files
from mtsp.cluster.stream import predict
from mtsp.cluster.workers import Workers

__all__ = ["Cluster", "Totals", "Workers", "connect", "predict", "predict_files"]
