"""Motion's kernels against slow, obvious versions, and its evidence in the filter against enumeration."""

from itertools import pairwise

import numpy as np
import pytest

import naive
from streamseg import Settings
from streamseg.inference.smc import Sampler
from streamseg.inference.topics import TopicModel
from streamseg.motion import activity, cleaning, codebook, contrast
from streamseg.motion.blocks import BLOCK, TICKS
from streamseg.motion.channels import Channels, Frames
from streamseg.motion.cleaning import CHANNEL, clean_frame
from streamseg.motion.clock import Clock
from streamseg.motion.codebook import Codebook
from streamseg.motion.measures import HISTORY, LEVEL, SHAKE, SPEED, Measures
from streamseg.motion.moments import FREEDOM, MEMORY, kalman_gains
from streamseg.motion.recurrence import Recurrence
from streamseg.motion.stream import MotionStream
from streamseg.motion.tempo import Tempo
from streamseg.tuning import DEFAULT_TUNING

TUNING = DEFAULT_TUNING.motion


def walk(blocks, width, seed=0):
    random = np.random.default_rng(seed)
    ticks = random.normal(size=(blocks * TICKS, width)).cumsum(axis=0) / 4
    return ticks - ticks[0] + 3 * np.sin(np.arange(len(ticks)) / 5)[:, None]


def lots(ticks, blocks=5):
    return np.split(ticks, range(blocks * TICKS, len(ticks), blocks * TICKS))


def new_stream(width, tuning=TUNING, **settings):
    return MotionStream(Settings(**settings), tuning, Channels.of([0.0] * width, ()))


def no_topics():
    return TopicModel(1, 0.1, 0.0, 100.0, 1.0)


@pytest.mark.parametrize("frames_per_length", [30, 333, 5000])
def test_a_tick_is_the_mean_of_the_line_through_the_frames(frames_per_length):
    random = np.random.default_rng(0)
    times = np.cumsum([0, *random.uniform(0.5, 1.5, frames_per_length // 4)]) / frames_per_length
    values = random.normal(size=(len(times), 2))
    stream = new_stream(2, segment_length="1s", rate=frames_per_length)
    positions, blocks = stream.clock.place(times.copy())[:, 0], stream.blocks
    stream.clock = Clock(1.0, frames_per_length)
    assert stream.add(Frames(values.copy(), times), 0, 0, due=np.inf) == (len(times), False)
    ticks, starts = blocks.flush()

    fine = (np.arange(len(ticks) * 2000) + 0.5) * BLOCK / TICKS / 2000
    expected = np.column_stack(
        [np.interp(fine, positions, each).reshape(-1, 2000).mean(axis=1) for each in values.T]
    )
    assert ticks[1:] == pytest.approx(expected[1:], abs=1e-4)
    assert starts == pytest.approx(np.arange(positions[-1] // BLOCK) * BLOCK)
    assert [blocks.origin(block)[0] for block in range(len(starts))] == positions.searchsorted(
        starts
    ).tolist()


def test_the_clock_follows_good_times_and_never_runs_back():
    random = np.random.default_rng(0)
    times = np.cumsum(random.choice([0.02, 0.02, 0.04, 3.0], 500, p=[0.6, 0.3, 0.09, 0.01]))
    assert Clock(10.0, None).place(times + 50)[:, 0] == pytest.approx((times - times[0]) / 10, abs=0.01)
    wild = random.choice([np.nan, -1e10, 0.0, 5.0, 1e10], 500) + random.normal(size=500)
    steps = np.diff(Clock(0.1, None).place(wild)[:, 0])
    assert 0 <= steps.min() <= steps.max() < 201


def test_measures_and_their_scales():
    ticks, measures = walk(140, 3), Measures(3, TUNING.floors)
    for lot in lots(ticks):
        measures.observe(lot, np.zeros(3))

    def energy(changes, lag):
        padded = np.concatenate([np.full((lag, 3), np.nan), changes[len(changes) + lag - len(ticks) :] ** 2])
        return np.nanmean(padded.reshape(-1, TICKS, 3), axis=1)

    def logarithm(energies):
        usual = energies.cumsum(axis=0) / np.arange(1, 141)[:, None]
        return np.log(energies + TUNING.floors.stillness * usual)

    speed = energy(ticks[3:] - ticks[:-3], 3)
    shake = energy(np.diff(ticks, 2, axis=0), 3) + TUNING.floors.smoothness * speed
    values = measures.values.values
    assert values[:, LEVEL] == pytest.approx(ticks.reshape(-1, TICKS, 3).mean(axis=1), abs=1e-4)
    assert measures.spreads.values == pytest.approx(ticks.reshape(-1, TICKS, 3).var(axis=1), abs=1e-4)
    assert values[:, SPEED] == pytest.approx(logarithm(speed), abs=1e-4)
    assert values[:, SHAKE] == pytest.approx(logarithm(shake), abs=1e-4)
    assert (
        pytest.approx(np.array([ticks.mean(axis=0), ticks.var(axis=0)]), abs=1e-4)
        == measures.scales[LEVEL, :, 1:].T
    )


def test_tempo():
    ticks = walk(30, 3)
    found = Tempo(3).observe(Measures(3, TUNING.floors).observe(ticks, np.zeros(3)))
    places, fading = np.arange(len(ticks)), 0.99 ** np.arange(30)[::-1].repeat(TICKS)
    changes = np.array([fading @ (ticks - ticks[np.maximum(places - lag, 0)]) ** 2 for lag in (3, 12, 72)])
    assert found[-1] == pytest.approx(np.minimum(changes[:2].max(axis=0) / changes[2], 1).mean(), rel=1e-4)


def weight_of(source, tempo, features):
    return source.weight * tempo**source.tempo_power * min(features, 33) ** source.width_power


def regression(past, centre, expected):
    """The next value's mean and variance, and the scatter so far, in a Bayesian regression on a line."""
    design = np.vander(np.arange(len(past) + 1), 2, increasing=True)
    prior = np.diag([1 / expected.mean_count, expected.trend * BLOCK**2])
    covariance = design @ prior @ design.T + np.eye(len(design))
    inverse, across = np.linalg.inv(covariance[:-1, :-1]), covariance[-1, :-1]
    errors = past - centre
    return (
        centre + across @ inverse @ errors,
        covariance[-1, -1] - across @ inverse @ across,
        errors @ inverse @ errors,
    )


def moment_score(measures, tempo, start, block):
    """The log-likelihood of one block, in a segment that began at `start`."""
    score = 0.0
    for measure, expected in enumerate([TUNING.level, TUNING.speed]):
        rows = []
        for feature, (_, centre, scale) in enumerate(measures.scales[measure]):
            values = measures.values.values[start : block + 1, measure, feature]
            spreads = measures.spreads.values[start : block + 1, feature] * expected.spread
            if np.isnan(values[-1]):
                continue
            seen = ~np.isnan(values[:-1])
            mean, widening, scatter = regression(values[:-1][seen], centre, expected)
            scatter = (
                scatter + spreads[:-1][seen].sum()
            ) / scale + expected.variance_count * expected.variance
            variance = scatter / (seen.sum() + expected.variance_count) * widening + expected.least_variance
            squared = ((values[-1] - mean) ** 2 + spreads[-1]) / scale / variance
            term = -np.log(variance) / 2 - (FREEDOM + 1) / 2 * np.log1p(squared / FREEDOM)
            rows.append((term, values[-1] - mean, 1 / widening, scale**-0.5))
        terms, errors, certainties, shares = np.transpose(rows)
        score += weight_of(expected, tempo[block], len(terms)) * terms.mean()

    pattern, count = TUNING.pattern, len(terms)
    if count > 1:
        certainty = np.average(certainties, weights=shares)
        squared = np.cov(errors, aweights=shares, ddof=0) * count / (count - 1) * certainty / pattern.variance
        term = np.log(certainty) / 2 - (pattern.freedom + 1) / 2 * np.log1p(squared / pattern.freedom)
        score += weight_of(pattern, tempo[block], count) * (count - 1) / count * term
    return score


def test_a_line_is_followed_without_lag_beyond_the_memory():
    to_level, to_slope = kalman_gains(TUNING.level)[:2]
    prediction = slope = 0.0
    for block in range(5 * MEMORY):
        error, count = 0.1 * block - prediction, min(block, MEMORY)
        slope += to_slope[count] * error
        prediction += to_level[count] * error + slope
    assert (error, slope) == pytest.approx((0, 0.1), abs=1e-3)


def test_contrasts():
    blocks, random = 60, np.random.default_rng(0)
    values, spreads = random.normal(size=(blocks, 2, 30)), random.random((blocks, 30))
    values[30:, :, :2] += 6
    values[..., 2] += np.arange(blocks)[:, None]
    values[..., 4:6] += 9 * abs(np.arange(blocks) - 29)[:, None, None]
    values[:, :, 3] = np.nan
    tempo, scales, found = random.random(blocks), random.random((2, 30, 3)), np.zeros((blocks, blocks))
    sources, expected = TUNING.contrasts, found.copy()
    measured, is_wrapped = (7, values, spreads, tempo), np.arange(30) == 4
    contrast.score_contrasts(np.array(sources), measured, scales, is_wrapped, np.arange(blocks) + 7, found)

    slopes = np.where(is_wrapped, np.nan, np.diff(values[:, LEVEL], axis=0, prepend=0))
    for source, (measure, is_slope) in zip(sources, contrast.KINDS, strict=True):
        own = slopes if is_slope else values[:, measure]
        for step in range(contrast.AFTER + 2, blocks - contrast.AFTER + 1):
            before, after = np.arange(max(step - contrast.BEFORE, 2), step), np.arange(contrast.AFTER) + step
            noise = source.spread * spreads + source.noise
            earlier, later = (own[rows].var(axis=0) + noise[rows].mean(axis=0) for rows in (before, after))
            quick = (own - np.roll(own, 1, axis=0)) ** 2 / 2 + noise
            whiteness = (quick[before].mean(axis=0) + quick[after].mean(axis=0)) / (earlier + later)
            contrasts = (own[before].mean(axis=0) - own[after].mean(axis=0)) ** 2 * np.fmin(whiteness, 1)
            contrasts /= earlier + later + scales[measure, :, 2] * source.negligible
            contrasts = contrasts[~np.isnan(contrasts)]
            clarity = contrasts.max() / (source.least + source.ratio * np.sqrt(contrasts).mean() ** 2)
            weight = weight_of(source, tempo[after[-1]], len(contrasts))
            expected[after[-1], step] += weight * np.log1p(clarity**4) / 4
    assert found == pytest.approx(expected)
    assert found.max(axis=0).argmax() == 30


@pytest.mark.parametrize("width", [2, 40])
def test_filter_over_moments_and_recurrence_matches_enumeration(width):
    units, ticks = 9, walk(9, width)
    ticks[4 * TICKS :] += 2
    ticks[3 * TICKS : 5 * TICKS, 0] = np.nan
    stream = new_stream(width)
    stream.measure(ticks)
    measures, tempo, recurrence = stream.measures, stream.sources.tempo, stream.sources.recurrence
    stream.topics.observe([], np.zeros(units, np.int64))
    sampler = Sampler(stream.topics, stream.statistics, particles=20, radius=1.0, seed=0)
    model, positions = ((40.0, 3), *stream.segment_model(has_labels=False)[1:]), np.arange(units) * BLOCK
    for begin, end in pairwise([0, 1, 4, units]):
        sampler.advance(np.array([[position, BLOCK, 0.0] for position in positions[begin:end]]), 9.0, model)

    scores = {
        (start, block): moment_score(measures, tempo.values.values, start, block)
        + float(recurrence.scores.values[block, block - start])
        for block in range(units)
        for start in range(block + 1)
    }
    posterior = naive.posterior(
        units,
        lambda starts: naive.segmentation_prior(starts, sampler.odds.values, positions, 40.0, 3),
        lambda begin, end: np.exp(sum(scores[begin, block] for block in range(begin, end))),
    )
    exact = [
        sum(chance for starts, chance in posterior.items() if unit in starts) for unit in range(1, units)
    ]
    assert 0.02 < sum(exact) < units - 2
    assert sampler.smooth()[2][1:] == pytest.approx(exact, abs=1e-5)


def test_recurrence_scores():
    blocks, stretches, persistence = (
        HISTORY + 30,
        [TUNING.short_stretch, TUNING.long_stretch],
        TUNING.persistence,
    )
    ticks, measures, recurrence = (
        walk(blocks, 2),
        Measures(2, TUNING.floors),
        Recurrence(*stretches, persistence, 1.5),
    )
    gains, tempo = [], Tempo(2)
    for lot in lots(ticks):
        measured = measures.observe(lot, np.zeros(2))
        recurrence.observe(measured, tempo.observe(measured))
        gains += list(measured.gains[:, LEVEL])
    paces = tempo.values.values

    holds_all = np.arange(HISTORY + 1) >= np.minimum(np.arange(blocks), HISTORY)[:, None]
    expected = holds_all * weight_of(persistence, paces, 2)[:, None]
    expected[:, 0] -= persistence.opening_cost * np.exp(-np.arange(blocks) / persistence.opening)
    for longer, similarity in enumerate(stretches):
        faded, usual, times, variogram, dip = {}, 0.0, 0, np.zeros(12 * TICKS), 0.0
        kept, youngest, prior = 0.65 * longer, 5 + 2 * longer, similarity.concentration
        for block in range(1, blocks):
            earlier, own = min(block, HISTORY), np.arange(block * TICKS, (block + 1) * TICKS)
            lags = np.arange(1, earlier * TICKS + 1)
            distances = (((ticks[own] - ticks[own - lags[:, None]]) * gains[block]) ** 2).mean(axis=(1, 2))
            if block >= 12:
                variogram += (
                    distances[: len(variogram)] / distances[: len(variogram)].mean() - variogram
                ) / 40
                dip = (np.maximum.accumulate(variogram) - variogram).max() * np.sqrt(2 / variogram.mean())
            weight = weight_of(similarity, paces[block], 2) * (1 - paces[block] / (1 + (dip / 1.5) ** 8))
            faded = {lag: kept * faded.get(lag, now) + (1 - kept) * now for lag, now in enumerate(distances)}
            nearest = np.reshape(list(faded.values()), (earlier, TICKS)).min(axis=1)
            kernels = (
                nearest[5 + longer : earlier - 2 * longer] + similarity.least_distance
            ) ** -similarity.power
            if len(kernels) < 2:
                continue
            times, level = min(times + 1, 10), np.log(kernels.mean())
            usual = min(usual + (level - usual) / times, level + 6)
            background = kernels.mean() + similarity.novelty * np.exp(usual)
            for age in range(HISTORY + 1):
                held = kernels[: max(age + 1 - youngest, 0)] / background
                shares = np.exp(-np.arange(len(held)) / similarity.memory)
                counts = np.array([min(age, youngest), youngest])
                near = (prior + counts * kernels.mean() / background) / (prior + counts)
                chance = (prior + shares @ held) / (prior + shares.sum()) * near[0] / near[1]
                expected[block, age] += weight * np.log(chance)
    assert recurrence.scores.values == pytest.approx(expected, abs=1e-3)


def test_codes_are_the_nearest_centres_and_the_longest_unused_makes_way():
    ticks, measures, book = walk(200, 3), Measures(3, TUNING.floors), Codebook(8, 3, no_topics(), 0.1)
    gains = []
    for lot in lots(ticks):
        measured = measures.observe(lot, np.zeros(3))
        book.observe(measured)
        gains += list(measured.gains)

    codes, names, usual, made = [], [], 0.0, 0  # The codes are in the order of their last use.
    for use, tick in enumerate(range(7, len(ticks), 8), 1):
        sample = np.array([ticks[tick], ticks[tick] - ticks[tick - 3]])
        distances = [(((sample - centre) * gains[tick // TICKS]) ** 2).mean() for _, centre, _ in codes]
        distance = min(distances, default=0.0)
        if codes and distance <= max(codebook._FAR, codebook._UNUSUAL * usual):
            name, centre, uses = codes.pop(int(np.argmin(distances)))
        else:
            name, centre, uses, made = made, sample, 0, made + 1
        usual += (distance - usual) / min(use, 100)
        codes = [*codes, (name, centre + (sample - centre) / min(uses + 1, 100), uses + 1)][-8:]
        names.append(name)
    assert made > 16
    assert book.bigrams.values[book.topics.symbols.values].tolist() == list(map(list, pairwise([0, *names])))


def test_totals_and_similarity():
    ticks, measures = walk(30, 40), Measures(40, TUNING.floors)
    ticks[: 10 * TICKS, 0] = np.nan
    measures.observe(ticks, np.zeros(40))
    owners = np.zeros((40, 2), np.int64)
    one, other = (
        activity.describe(activity.totals(measures, *span), measures.scales, owners, 1)[0]
        for span in [(0, 10), (10, 30)]
    )
    assert other[1, LEVEL] == pytest.approx(ticks[10 * TICKS :].var(axis=0), rel=1e-4)
    assert other[0, SPEED] == pytest.approx(measures.values.values[10:, SPEED].mean(axis=0))

    first, second = (each[1] + 0.1 * measures.scales[:, :, 2] for each in (one, other))
    distances = (one[0] - other[0]) ** 2 / (first + second) / 4 + np.log(
        (first + second) / 2 / np.sqrt(first * second)
    ) / 2
    activity.similarity(one, np.array([one, other]), measures.scales, found := np.empty(2))
    assert found == pytest.approx([1, np.exp(-np.sqrt(np.nanmean(distances**2)))])


def faulty_sensors(seed):
    """Frame x channel: a quaternion, an angle, a marker, a coarse reading and a wave, with their faults."""
    random, time = np.random.default_rng(seed), np.arange(300)[:, None] / 20
    turn = np.sin(time / 3 + random.uniform(0, 6, 4))
    turn /= np.linalg.norm(turn, axis=1, keepdims=True)
    marker = 500 + 20 * np.sin(time + random.uniform(0, 6, 3))
    clean = np.hstack(
        [turn, (60 * time + 180) % 360 - 180, marker, np.round(2 * np.sin(time)), np.sin(3 * time)]
    )
    values = clean.copy()
    values[50:70, :4] *= -1
    values[90:100, 5:8], values[120, 9], values[140:150, 9] = 0.0, 1e4, values[139, 9]
    for begin in random.integers(160, 300, 12):
        first, count = random.integers(10), random.choice([1, 3, 10])
        fault = random.choice([np.nan, np.inf, 0.0, 1e6, 1e30, values[begin, first]])
        values[begin : begin + random.choice([1, 2, 8]), first : first + count] = fault
    return clean, values


@pytest.mark.parametrize("seed", range(4))
def test_compiled_cleaning_agrees_with_the_uncompiled_that_takes_no_short_way(seed, monkeypatch):
    clean, values = faulty_sensors(seed)
    expected, channels = values.copy(), np.zeros(10, CHANNEL)
    with np.errstate(invalid="ignore"), monkeypatch.context() as patch:
        patch.setattr(cleaning, "_learn_if_ordinary", lambda *_: False)
        for frame in expected:
            clean_frame(frame, channels)
    stream = new_stream(10, segment_length="1h")
    stream.add(Frames(values, np.arange(300) / 20), 0, 0, due=np.inf)
    np.testing.assert_allclose(values, expected, rtol=1e-12)
    np.testing.assert_allclose(stream.cleaning.tolist(), channels.tolist(), rtol=1e-12)

    assert values[50:70, :4] == pytest.approx(clean[50:70, :4])
    assert abs(np.diff(values[:160, 4])).max() == pytest.approx(3)
    assert np.isnan(values[92:100, 5:8]).all()
    assert values[120, 9] == values[119, 9]
    assert np.isnan(values[143:150, 9]).all()
