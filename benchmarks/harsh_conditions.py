"""What a plant does to a laboratory's recording. Each takes and gives (channels, samples).

The strengths are drawn at random, so that a score which is fitted on them suits no single setting.
"""

import numpy as np
from scipy.signal import fftconvolve, resample_poly


def add(signal, other, snr_db):
    """`other` on top of each channel, with the signal `snr_db` decibels stronger."""
    other = other / other.std(axis=1, keepdims=True)
    return signal + other * signal.std(axis=1, keepdims=True) * 10 ** (-snr_db / 20)


def white_noise(signal, snr_db, random):
    return add(signal, random.standard_normal(signal.shape), snr_db)


def process_noise(signal, snr_db, random):
    """Noise with a few humps and valleys of up to 12 dB, as from flow."""
    spectrum = np.fft.rfft(random.standard_normal(signal.shape))
    corners = random.uniform(-12, 12, random.integers(4, 12))
    places = np.linspace(0, len(corners) - 1, spectrum.shape[1])
    spectrum *= 10 ** (np.interp(places, np.arange(len(corners)), corners) / 20)
    return add(signal, np.fft.irfft(spectrum, signal.shape[1]), snr_db)


def knocks(signal, sample_rate, snr_db, random):
    """From 2 to 20 knocks a second, at random moments and of random sizes."""
    samples = signal.shape[1]
    count = max(2, round(random.uniform(2, 20) * samples / sample_rate))
    train = np.bincount(random.integers(samples, size=count), random.lognormal(0, 0.6, count))
    time = np.arange(max(4, round(0.015 * sample_rate))) / sample_rate
    ring = np.exp(-random.uniform(400, 1500) * time) * random.standard_normal(len(time))
    return add(signal, np.resize(fftconvolve(train, ring), (1, samples)), snr_db)


def beside(signal, sample_rate, neighbour, snr_db, random):
    """With one channel of another machine's recording, and no longer than that."""
    other = resampled(random.choice(neighbour.signal, 1), neighbour.sample_rate, sample_rate)
    samples = min(signal.shape[1], other.shape[1])
    return add(signal[:, :samples], other[:, :samples], snr_db)


def resampled(signal, sample_rate, new_rate):
    centred = signal - signal.mean(axis=1, keepdims=True)
    return resample_poly(centred, round(new_rate / 200), round(sample_rate / 200), axis=1)
