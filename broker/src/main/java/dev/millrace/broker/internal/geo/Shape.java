package dev.millrace.broker.internal.geo;

/** What is searched around a centre. */
public sealed interface Shape {
  double halfWidthMeters();

  double halfHeightMeters();

  /** How far its farthest point is from the centre. */
  double reachMeters();

  /** The distance from the centre to a place inside the shape, or NaN for one outside. */
  double metersIfInside(Place centre, Place place);

  /** All places within a distance. */
  record Circle(double reachMeters) implements Shape {
    @Override
    public double halfWidthMeters() {
      return reachMeters;
    }

    @Override
    public double halfHeightMeters() {
      return reachMeters;
    }

    @Override
    public double metersIfInside(Place centre, Place place) {
      double meters = centre.metersTo(place);
      return meters <= reachMeters ? meters : Double.NaN;
    }
  }

  /** A box whose width is measured at each place's own latitude. */
  record Box(double halfWidthMeters, double halfHeightMeters) implements Shape {
    @Override
    public double reachMeters() {
      return Math.hypot(halfWidthMeters, halfHeightMeters);
    }

    @Override
    public double metersIfInside(Place centre, Place place) {
      return centre.metersToLatitudeOf(place) <= halfHeightMeters && isWithinWidth(centre, place)
          ? centre.metersTo(place)
          : Double.NaN;
    }

    private boolean isWithinWidth(Place centre, Place place) {
      // The way along the parallel is cheaper to measure, and never the shorter one.
      double alongParallel =
          Place.EARTH_RADIUS_METERS
              * Math.cos(Math.toRadians(place.latitude()))
              * Math.toRadians(Math.abs(place.longitude() - centre.longitude()));
      return alongParallel + 1 < halfWidthMeters
          || place.metersTo(new Place(centre.longitude(), place.latitude())) <= halfWidthMeters;
    }
  }
}
