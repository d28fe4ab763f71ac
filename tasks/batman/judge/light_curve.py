"""The paper's claim: the error is some parts in a million. Here the hidden light is added up ring by ring."""

import json
import math
import sys

from problem import AXIS, COEFFICIENTS, ECCENTRICITY, INCLINATION, PERIASTRON, PERIOD, RADIUS, TIMES

RINGS = 400


def separation(time):
    """Between the centres of star and planet, on the sky."""
    periastron, squeeze = math.radians(PERIASTRON), math.sqrt((1 - ECCENTRICITY) / (1 + ECCENTRICITY))
    anomaly = 2 * math.atan(squeeze * math.tan((math.pi / 2 - periastron) / 2))
    mean = anomaly - ECCENTRICITY * math.sin(anomaly) + 2 * math.pi * time / PERIOD
    for _ in range(40):
        anomaly = mean + ECCENTRICITY * math.sin(anomaly)
    phase = periastron + 2 * math.atan(math.tan(anomaly / 2) / squeeze)
    towards_us = math.sin(phase) * math.sin(math.radians(INCLINATION))
    return AXIS * (1 - ECCENTRICITY * math.cos(anomaly)) * math.sqrt(1 - towards_us**2)


def brightness(radius):
    mu = math.sqrt(1 - radius**2)
    return 1 - sum(c * (1 - mu ** (n / 2)) for n, c in enumerate(COEFFICIENTS, 1))


def integral(function, low, high):
    """With the points crowded at the ends, where these functions are steep."""
    angles = [math.pi * (ring + 0.5) / RINGS for ring in range(RINGS)]
    half = (high - low) / 2
    return half * math.pi / RINGS * sum(function(low + half * (1 - math.cos(a))) * math.sin(a) for a in angles)


def hidden(distance):
    def arc(radius):
        cosine = (radius**2 + distance**2 - RADIUS**2) / (2 * radius * distance)
        return 2 * radius * math.acos(max(-1, min(1, cosine))) * brightness(radius)

    low, high = max(distance - RADIUS, 0), min(distance + RADIUS, 1)
    return integral(arc, low, high) if low < high else 0


def judge(output):
    whole = integral(lambda radius: 2 * math.pi * radius * brightness(radius), 0, 1)
    errors = [abs(1 - hidden(separation(time)) / whole - flux) for time, flux in zip(TIMES, output, strict=True)]
    return {"pass": all(error < 5e-6 for error in errors), "largest_error_ppm": round(1e6 * max(errors), 3)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["nonlinear_transit"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
