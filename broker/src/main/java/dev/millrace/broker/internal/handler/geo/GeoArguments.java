package dev.millrace.broker.internal.handler.geo;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.geo.Place;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Places and units as geo commands read and write them. */
final class GeoArguments {
  private static final int DISTANCE_SCALE = 10_000;

  private GeoArguments() {}

  /** Reads a longitude and the latitude after it. */
  static Place place(Call call, int position) {
    Place place =
        new Place(Doubles.parse(call.arg(position)), Doubles.parse(call.arg(position + 1)));
    if (!place.isOnMap()) {
      throw new ErrorReply(
          "ERR invalid longitude,latitude pair "
              + sixDecimals(place.longitude())
              + ","
              + sixDecimals(place.latitude()));
    }
    return place;
  }

  static double metersPerUnit(Call call, int position) {
    return switch (call.word(position)) {
      case "M" -> 1;
      case "KM" -> 1000;
      case "FT" -> 0.3048;
      case "MI" -> 1609.34;
      default -> throw new ErrorReply("ERR unsupported unit provided. please use M, KM, FT, MI");
    };
  }

  static void writePlace(ReplySink reply, Place place) {
    reply.array(2);
    reply.doubleValue(place.longitude());
    reply.doubleValue(place.latitude());
  }

  /** Text with four decimals, in RESP3 too. */
  static void writeDistance(ReplySink reply, double distance) {
    long scaled = (long) Math.rint(distance * DISTANCE_SCALE);
    byte[] text = new byte[Longs.MAX_LENGTH + 1];
    int point = Longs.write(scaled / DISTANCE_SCALE, text, 0);
    // Adding the scale puts a 1 before the decimals, which keeps their leading zeros. The decimal
    // point then overwrites that 1.
    int end = Longs.write(DISTANCE_SCALE + scaled % DISTANCE_SCALE, text, point);
    text[point] = '.';
    reply.bulk(text, 0, end);
  }

  private static String sixDecimals(double degrees) {
    if (Double.isInfinite(degrees)) {
      return Bytes.text(Doubles.format(degrees));
    }
    return (Double.compare(degrees, 0) < 0 ? "-" : "")
        + new BigDecimal(Math.abs(degrees)).setScale(6, RoundingMode.HALF_EVEN).toPlainString();
  }
}
