"""The two protocols on which the package turns: a model supplies mathematics, a method uses it."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self

from coverset.core.chart import Chart
from coverset.core.contour import Contour
from coverset.core.curve import Curve, Solution
from coverset.core.derived import Hull
from coverset.core.experiment import Experiment
from coverset.core.likelihood import Event, Target
from coverset.core.questions import Outcome, Pair, Question
from coverset.core.transform import Transform
from coverset.numerics.arrays import Array

Map = Callable[[Array], Array]
#: The whole order of methods, for a method that answers by asking simpler questions.
Ask = Callable[["Model", Question], Curve]


class Method(Protocol):
    """A way of answering. It gives None to decline, and the next method is then tried."""

    def __call__(self, model: "Model", question: Question, ask: Ask, /) -> Curve | None: ...


class Parameter(NamedTuple):
    """A parameter as users name it."""

    question: Question | None
    """What gives it on a working scale. None if it is known, and so is 0 on that scale."""
    transform: Transform


class Model(Experiment):
    """An `Experiment` with named parameters, and the questions that can be asked of it.

    The abstract members give Wald, likelihood-ratio and calibrated answers, all approximate. The
    others are optional. Wald and the likelihood ratio take a batch; the rest see one sample.
    """

    #: The names that ``method=`` takes.
    methods: tuple[str, ...] = ("auto", "wald", "likelihood")
    #: Whether the likelihood is known to fall along each ray from its maximum.
    star_shaped: bool = True

    @property
    @abstractmethod
    def names(self) -> tuple[Any, ...]:
        """The names of the parameters, known ones included."""

    @abstractmethod
    def parameter(self, name: Any) -> Parameter:
        """One of `names`."""

    @abstractmethod
    def target(self, question: Question) -> Target:
        """The function of θ that a question asks for."""

    @property
    @abstractmethod
    def chart(self) -> Chart:
        """From the `natural` coordinates to the unknown parameters, for one sample."""

    def event(self, question: Outcome) -> Event:
        """The outcome that a question asks for, if the model makes predictions."""
        raise NotImplementedError

    # The model's own methods. Each gives None to decline.

    def simplified(self, question: Question, ask: Ask) -> Curve | None:
        """An answer that follows from that of another question, whatever the method."""
        return None

    def exact(self, question: Question) -> Curve | None:
        """An answer from a pivot, a conditional test or a closed form."""
        return None

    def exact_pair(self, question: Pair, level: float, method: str) -> Solution | None:
        """Two ends that are found together. The result names its method and guarantee."""
        return None

    def region(self, kind: str, chart: Chart) -> Contour | None:
        """Its own joint region of a `kind`: ``"auto"``, ``"box"`` or ``"wald"``."""
        return None

    def is_pivot(self, question: Question) -> bool:
        """Whether the `exact` curve is the law of the estimate's error, whatever the truth is."""
        return False

    def reduced(self, function: Map) -> tuple[Question, Map] | None:
        """A `function` of rows of θ as a function of one question's answer, if it is one."""
        return None

    # Data that stand for several.

    @property
    def samples(self) -> Sequence[Self]:
        """The model of each sample, if the data are a batch."""
        return ()

    @property
    def roundings(self) -> Sequence[Self]:
        """The model under each way in which the data may have been rounded, if that is unknown."""
        return ()

    def hull(self, curves: list[Curve]) -> Curve:
        """The answer that holds under all the `roundings`."""
        return Hull(curves)

    def under(self, method: str) -> "Model":
        """The model as a method should see it. Other tools' methods take values as given."""
        return self
