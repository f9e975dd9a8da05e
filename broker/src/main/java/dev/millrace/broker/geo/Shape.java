package dev.millrace.broker.geo;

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
      // Latitude alone rules many places out cheaply; the metre allows for rounding.
      if (centre.metersToLatitudeOf(place) > reachMeters + 1) {
        return Double.NaN;
      }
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
      boolean inside =
          centre.metersToLatitudeOf(place) <= halfHeightMeters
              && place.metersTo(new Place(centre.longitude(), place.latitude())) <= halfWidthMeters;
      return inside ? centre.metersTo(place) : Double.NaN;
    }
  }
}
