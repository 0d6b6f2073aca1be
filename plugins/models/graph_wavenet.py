"""Graph WaveNet over a network of stations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from annotated_types import Ge, Le, Lt

from quakebench import (
    Context,
    Floats,
    Ints,
    NonNegative,
    Positive,
    PositiveInt,
    Samples,
    Series,
    UserError,
    check_extra,
    replacing,
    require,
)
from quakebench.plugins.models._sequence import Record, SequenceModel
from quakebench.plugins.numerics.strain import distance_adjacency
from quakebench.plugins.preprocessors._network import distances_km, positions_of, stations_of

if TYPE_CHECKING:
    from quakebench.plugins.numerics.wavenet import GraphWaveNet as Network
    from quakebench.plugins.numerics.wavenet_training import Trainer

Width = Annotated[int, Ge(1), Le(4096)]
# One instrumental step can be a thousand times the noise, and would swamp the statistics of its batch.
_INPUT_LIMIT = 10.0


@dataclass(frozen=True)
class _Graph:
    """The nodes' adjacency, and each column's node and its channel there."""

    adjacency: Floats
    node: Ints
    channel: Ints

    @classmethod
    def of(cls, labels: Sequence[str], series: Series) -> "_Graph":
        stations, node = stations_of(labels)
        if len(stations) == 1:
            return cls(1 - np.eye(len(labels)), np.arange(len(labels)), np.zeros(len(labels), dtype=np.intp))
        channel = np.unique([each.split("/", 1)[-1] for each in labels], return_inverse=True)[1]
        return cls(distance_adjacency(distances_km(positions_of(series, stations))), node, channel)

    def arranged(self, readings: Floats, absent: float) -> Floats:
        """Readings by nodes by channels."""
        cube = np.full((len(readings), len(self.adjacency), self.channel.max() + 1), absent)
        cube[:, self.node, self.channel] = np.clip(readings, -_INPUT_LIMIT, _INPUT_LIMIT)
        return cube


@dataclass(frozen=True)
class _Trained:
    graph: _Graph
    window: int
    weights: dict[str, np.ndarray]


class GraphWaveNet(SequenceModel, name="graph_wavenet"):
    """Gated dilated causal convolutions in time, each followed by a graph convolution across stations.

    The nodes are the stations, joined by their distances. With one station they are its channels. Training stops
    early on the validation samples, and resumes from its last epoch if it is interrupted. It needs the `torch` extra.
    """

    default_search: ClassVar = {"learning_rate": ["log", 1e-4, 1e-2], "dropout": ["float", 0.0, 0.5]}

    graph: Literal["diffusion", "gcn"] = "diffusion"
    """Diffusion on the distance adjacency and a learned one (Wu et al. 2019), or Equation 9 of Li et al. (2025)."""
    diffusion_steps: Annotated[int, Ge(1), Le(8)] = 2
    """How many edges a value crosses in each layer."""
    layers: Annotated[int, Ge(1), Le(12)] | None = None
    """By default, the fewest whose receptive field covers the window: 6 for 60 readings."""
    hidden: Width = 32
    """Channels in the convolutions and the residual path."""
    skip: Width = 256
    """Channels in the skip path."""
    end: Width = 512
    """Channels in the last hidden layer."""
    dropout: Annotated[float, Ge(0), Lt(1)] = 0.3
    """The share of each graph convolution's outputs that training drops."""
    epochs: PositiveInt = 20
    """The most epochs."""
    patience: PositiveInt = 4
    """Stop after this many epochs without a lower validation loss."""
    batch_size: Annotated[int, Ge(2)] = 64
    """Windows in each update."""
    batches_per_epoch: PositiveInt | None = 300
    """An epoch draws at most this many batches, since neighbouring windows are nearly the same. null takes all."""
    learning_rate: Positive = 1e-3
    """For Adam."""
    weight_decay: NonNegative = 1e-4
    """For Adam."""
    loss: Literal["mae", "mse"] = "mae"
    """Over the whole horizon, leaving gaps out."""
    horizon_decay: Annotated[float, Ge(0), Le(4)] = 1.0
    """The loss weighs the forecast h readings ahead by h to the minus this, since anomalies are judged by the
    nearest. 0 weighs all alike, as the papers do."""
    backend: Literal["torch", "dgl"] = "torch"
    """What computes the graph convolution. DGL has its own extra, and runs on the CPU."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` uses a CUDA GPU when there is one."""

    def check(self) -> None:
        check_extra("torch", "torch", "Graph WaveNet (model=autoregression runs without it)")
        if self.backend == "dgl":
            check_extra("dgl", "dgl", "backend=dgl")
        if self.backend == "dgl" and self.device == "cuda":
            raise UserError(
                "backend=dgl runs on the CPU, and device=cuda is set. Use backend=torch or device=auto."
            )

    def learn(self, record: Record, samples: Samples, context: Context) -> _Trained:
        torch = self._torch()
        from quakebench.plugins.numerics.wavenet_training import Schedule, Trainer

        graph = _Graph.of(samples.feature_names, samples.history.series if samples.history else Series())
        torch.set_num_threads(context.threads)
        torch.manual_seed(context.seed)
        network = self._network(graph, record.window)
        inputs, targets = graph.arranged(record.inputs, 0.0), graph.arranged(record.targets, np.nan)
        self._train(
            Trainer(network, inputs, targets, Schedule(**self._for(Schedule), seed=context.seed)),
            record,
            context,
        )
        return _Trained(
            graph, record.window, {name: each.cpu().numpy() for name, each in network.state_dict().items()}
        )

    def forecaster(self, learned: _Trained) -> Callable[[Floats], np.ndarray]:
        torch, graph = self._torch(), learned.graph
        network = self._network(graph, learned.window).eval()
        network.load_state_dict({name: torch.tensor(each) for name, each in learned.weights.items()})

        def forecast(readings: Floats) -> np.ndarray:
            record = torch.tensor(
                graph.arranged(readings, 0.0), dtype=torch.float32, device=network.fixed.device
            )
            return network.slide(record).cpu().numpy()[:, :, graph.node, graph.channel]

        return forecast

    def _train(self, trainer: "Trainer", record: Record, context: Context) -> None:
        torch, file = self._torch(), context.checkpoint_dir and context.checkpoint_dir / "graph_wavenet.pt"
        if file and file.exists():
            trainer.resume(torch.load(file, map_location=trainer.device))
        logged = 0

        def after_epoch() -> None:
            nonlocal logged
            if file:
                with replacing(file) as partial:
                    torch.save(trainer.checkpoint(), partial)
            for name in ("training_loss", "validation_loss"):
                for epoch, loss in enumerate(getattr(trainer.progress, name)[logged:], logged + 1):
                    context.log(name, loss, epoch)
            logged = len(trainer.progress.training_loss)
            context.listener.progress("Epochs", logged, self.epochs)

        try:
            trainer.fit(record.training, record.validation, after_epoch)
        except FloatingPointError as error:
            raise UserError(str(error)) from error
        after_epoch()  # A run that resumes after its last epoch has logged nothing yet.
        context.listener.progress("Epochs", self.epochs, self.epochs)

    def _network(self, graph: _Graph, window: int) -> "Network":
        from quakebench.plugins.numerics import wavenet

        try:
            shape = wavenet.Architecture(
                window, channels=int(graph.channel.max()) + 1, **self._for(wavenet.Architecture)
            )
        except ValueError as error:
            raise UserError(str(error)) from error
        has_gpu = self._torch().cuda.is_available()
        if self.device == "cuda" and not has_gpu:
            raise UserError("device=cuda is set, and torch finds no GPU. Use device=auto.")
        on_gpu = has_gpu and self.device != "cpu" and self.backend == "torch"
        return wavenet.GraphWaveNet(graph.adjacency, shape).to("cuda" if on_gpu else "cpu")

    def _for(self, settings: Any) -> dict[str, Any]:
        """The parameters that a dataclass of the numerics takes under the same names."""
        return {
            each.name: self.parameters[each.name] for each in fields(settings) if each.name in self.parameters
        }

    def _torch(self) -> Any:
        return require("torch", "torch", "Graph WaveNet")
