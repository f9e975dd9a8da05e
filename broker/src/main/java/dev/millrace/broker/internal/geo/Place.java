package dev.millrace.broker.internal.geo;

/** A place on the Earth, in degrees. The Earth is taken for a sphere. */
public record Place(double longitude, double latitude) {
  static final double MAX_LONGITUDE = 180;

  /** Where the square map of the Web Mercator projection ends. */
  static final double MAX_LATITUDE = 85.05112878;

  static final double EARTH_RADIUS_METERS = 6372797.560856;

  private static final String GEOHASH_DIGITS = "0123456789bcdefghjkmnpqrstuvwxyz";
  private static final int GEOHASH_DIGIT_BITS = 5;
  private static final double POLE_LATITUDE = 90;

  /** The middle of the smallest cell, which a score names. */
  public static Place ofScore(double score) {
    // Any number can be given as a score, and Redis reads one beyond 64 bits as zero.
    Cell cell = Cell.ofCode(score >= 0x1p64 ? 0 : (long) score);
    return new Place(
        Math.min((cell.west() + cell.east()) / 2, MAX_LONGITUDE),
        Math.min((cell.south() + cell.north()) / 2, MAX_LATITUDE));
  }

  /** Whether it has a score. */
  public boolean isOnMap() {
    return Math.abs(longitude) <= MAX_LONGITUDE && Math.abs(latitude) <= MAX_LATITUDE;
  }

  public double score() {
    return (double) Cell.around(this, Cell.MAX_DEPTH, MAX_LATITUDE).code();
  }

  /** The standard geohash, which unlike a score spans the poles. Its last digit is padding. */
  public String geohash() {
    long code = Cell.around(this, Cell.MAX_DEPTH, POLE_LATITUDE).code();
    StringBuilder text = new StringBuilder();
    for (int left = 2 * Cell.MAX_DEPTH; left >= GEOHASH_DIGIT_BITS; left -= GEOHASH_DIGIT_BITS) {
      int digit = (int) (code >> (left - GEOHASH_DIGIT_BITS)) & (GEOHASH_DIGITS.length() - 1);
      text.append(GEOHASH_DIGITS.charAt(digit));
    }
    return text.append('0').toString();
  }

  /** The distance along a great circle, by the haversine formula. */
  public double metersTo(Place other) {
    double across = Math.sin((Math.toRadians(other.longitude) - Math.toRadians(longitude)) / 2);
    if (across == 0) {
      return metersToLatitudeOf(other);
    }
    double from = Math.toRadians(latitude);
    double to = Math.toRadians(other.latitude);
    double along = Math.sin((to - from) / 2);
    double haversine = along * along + Math.cos(from) * Math.cos(to) * across * across;
    return 2 * EARTH_RADIUS_METERS * Math.asin(Math.sqrt(Math.min(haversine, 1)));
  }

  double metersToLatitudeOf(Place other) {
    return EARTH_RADIUS_METERS
        * Math.abs(Math.toRadians(other.latitude) - Math.toRadians(latitude));
  }
}
