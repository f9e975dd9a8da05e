package dev.millrace.broker.internal.geo;

import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.ArrayList;
import java.util.List;

/**
 * A shape at its centre, and the search for the members inside it.
 *
 * <p>The search reads the centre's cell and those of its eight neighbours that the shape reaches.
 * The size and order of the cells are Redis's, because they decide the order of an unsorted reply
 * and which members {@code ANY} finds.
 */
public final class Area {
  /** Sees a member inside the area, and says whether to go on. */
  public interface Finder {
    boolean found(byte[] member, double score, double meters);

    /** Members farther than this are of no more interest. */
    double horizonMeters();
  }

  private static final double HALF_EQUATOR_METERS = 20037726.37;

  /** Steps to the east and to the north. */
  private static final int[][] NEIGHBOURHOOD = {
    {0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}
  };

  private final Place centre;
  private final Shape shape;
  private final double radiusMeters;
  private final double cosine;
  private final double south;
  private final double north;
  private final double west;
  private final double east;

  public Area(Place centre, Shape shape) {
    this.centre = centre;
    this.shape = shape;
    radiusMeters = shape instanceof Shape.Circle ? shape.reachMeters() : Double.POSITIVE_INFINITY;
    cosine = Math.cos(Math.toRadians(centre.latitude()));
    double halfHeight = Math.toDegrees(shape.halfHeightMeters() / Place.EARTH_RADIUS_METERS);
    south = centre.latitude() - halfHeight;
    north = centre.latitude() + halfHeight;
    double narrowest = Math.cos(Math.toRadians(centre.latitude() < 0 ? south : north));
    double halfWidth =
        Math.toDegrees(shape.halfWidthMeters() / Place.EARTH_RADIUS_METERS / narrowest);
    west = centre.longitude() - halfWidth;
    east = centre.longitude() + halfWidth;
  }

  public void search(SortedSetValue places, Finder finder) {
    for (Cell cell : cells()) {
      double endScore = cell.endScore();
      boolean[] wantsMore = {true};
      places.visitWhile(
          places.countBelow(cell.firstScore(), false),
          places.size(),
          (member, score) -> score < endScore && (wantsMore[0] = offer(member, score, finder)));
      if (!wantsMore[0]) {
        return;
      }
    }
  }

  /** Shows the finder a member if it is inside, and says whether to go on. */
  private boolean offer(byte[] member, double score, Finder finder) {
    Place place = Place.ofScore(score);
    if (isSurelyBeyond(place, Math.min(radiusMeters, finder.horizonMeters()))) {
      return true;
    }
    double meters = shape.metersIfInside(centre, place);
    return Double.isNaN(meters) || finder.found(member, score, meters);
  }

  /**
   * The haversine formula with each sine and cosine rounded down, and the chord for the arc. That
   * needs no trigonometry, which is most of a search's cost. The metre allows for rounding.
   */
  private boolean isSurelyBeyond(Place place, double meters) {
    double northward = Math.toRadians(Math.abs(place.latitude() - centre.latitude()));
    double eastward = Math.toRadians(Math.abs(place.longitude() - centre.longitude()));
    double along = atMostSine(northward / 2);
    double across = atMostSine(eastward / 2);
    double haversine = along * along + cosine * (cosine - northward) * across * across;
    double halfChord = (meters + 1) * (0.5 / Place.EARTH_RADIUS_METERS);
    return haversine > halfChord * halfChord;
  }

  private static double atMostSine(double radians) {
    double series = radians * (1 - radians * radians * (1.0 / 6));
    return series > 0 ? series : 0;
  }

  private List<Cell> cells() {
    Cell middle = Cell.around(centre, likelyDepth(), Place.MAX_LATITUDE);
    if (middle.depth() > 1 && !neighboursCover(middle)) {
      middle = Cell.around(centre, middle.depth() - 1, Place.MAX_LATITUDE);
    }
    List<Cell> cells = new ArrayList<>();
    for (int[] step : NEIGHBOURHOOD) {
      Cell cell = middle.moved(step[0], step[1]);
      if ((middle.depth() == 1 || reaches(middle, step[0], step[1])) && !cells.contains(cell)) {
        cells.add(cell);
      }
    }
    return cells;
  }

  /** A depth at which a cell is about as wide as the shape. Cells narrow towards the poles. */
  private int likelyDepth() {
    int depth = -1;
    double span = shape.reachMeters();
    while (span < HALF_EQUATOR_METERS && depth < Cell.MAX_DEPTH + 2) {
      span *= 2;
      depth++;
    }
    double latitude = Math.abs(centre.latitude());
    depth -= latitude > 80 ? 2 : latitude > 66 ? 1 : 0;
    return Math.max(1, Math.min(depth, Cell.MAX_DEPTH));
  }

  private boolean neighboursCover(Cell middle) {
    return middle.moved(0, 1).north() >= north
        && middle.moved(0, -1).south() <= south
        && middle.moved(1, 0).east() >= east
        && middle.moved(-1, 0).west() <= west;
  }

  private boolean reaches(Cell middle, int eastward, int northward) {
    return (northward >= 0 || middle.south() >= south)
        && (northward <= 0 || middle.north() <= north)
        && (eastward >= 0 || middle.west() >= west)
        && (eastward <= 0 || middle.east() <= east);
  }
}
