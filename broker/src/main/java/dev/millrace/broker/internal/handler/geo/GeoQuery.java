package dev.millrace.broker.internal.handler.geo;

import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.geo.Area;
import dev.millrace.broker.internal.geo.Place;
import dev.millrace.broker.internal.geo.Shape;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.SortedSetValue;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@code GEOSEARCH}, {@code GEORADIUS} or a variant. It parses the arguments that
 * describe the area.
 */
final class GeoQuery {
  private static final Event RADIUS_STORED = new Event(NotifyFlag.SORTED_SET, "georadiusstore");
  private static final Event SEARCH_STORED = new Event(NotifyFlag.SORTED_SET, "geosearchstore");

  private final Call call;
  private final @Nullable SortedSetValue set;
  private final GeoResults results;
  private @Nullable Place centre;
  private @Nullable Shape shape;

  private GeoQuery(Call call, int keyPosition) {
    this.call = call;
    set = call.db().read(call.arg(keyPosition), SortedSetValue.TYPE);
    results = new GeoResults(call);
  }

  static void aroundPlace(Call call) {
    GeoQuery query = new GeoQuery(call, 1);
    query.centre = GeoArguments.place(call, 2);
    query.readCircle(4);
    query.runRadius(6);
  }

  static void aroundMember(Call call) {
    GeoQuery query = new GeoQuery(call, 1);
    if (query.set != null) {
      query.readMember(2);
      query.readCircle(3);
    }
    query.runRadius(5);
  }

  static void search(Call call) {
    new GeoQuery(call, 1).runSearch(2);
  }

  static void searchAndStore(Call call) {
    GeoQuery query = new GeoQuery(call, 2);
    query.results.destination = call.arg(1);
    query.runSearch(3);
  }

  private void runRadius(int firstOption) {
    for (int i = firstOption; i < call.count(); i++) {
      if (call.spec().has(WRITE) && (call.is(i, "STORE", 1) || call.is(i, "STOREDIST", 1))) {
        results.storesDistances = call.is(i, "STOREDIST");
        results.destination = call.arg(++i);
      } else {
        i = results.readOption(i);
      }
    }
    results.checkStorable("STORE option in GEORADIUS");
    run(RADIUS_STORED);
  }

  private void runSearch(int firstOption) {
    boolean fromMember = false;
    boolean fromPlace = false;
    for (int i = firstOption; i < call.count(); i++) {
      if (call.is(i, "FROMMEMBER", 1) && !fromPlace) {
        readMember(++i);
        fromMember = true;
      } else if (call.is(i, "FROMLONLAT", 2) && !fromMember) {
        centre = GeoArguments.place(call, i + 1);
        fromPlace = true;
        i += 2;
      } else if (call.is(i, "BYRADIUS", 2) && !(shape instanceof Shape.Box)) {
        readCircle(i + 1);
        i += 2;
      } else if (call.is(i, "BYBOX", 3) && !(shape instanceof Shape.Circle)) {
        readBox(i + 1);
        i += 3;
      } else if (call.is(i, "STOREDIST") && call.spec().has(WRITE)) {
        results.storesDistances = true;
      } else {
        i = results.readOption(i);
      }
    }
    results.checkStorable("GEOSEARCHSTORE");
    if (!fromMember && !fromPlace) {
      throw needsOneOf("FROMMEMBER or FROMLONLAT");
    }
    if (shape == null) {
      throw needsOneOf("BYRADIUS and BYBOX");
    }
    run(SEARCH_STORED);
  }

  private void run(Event stored) {
    results.begin();
    if (set != null && centre != null && shape != null) {
      new Area(centre, shape).search(set, results);
    }
    results.finish(stored);
  }

  private void readMember(int position) {
    if (set != null) {
      double score = set.score(call.arg(position));
      if (Double.isNaN(score)) {
        throw new ErrorReply("ERR could not decode requested zset member");
      }
      centre = Place.ofScore(score);
    }
  }

  private void readCircle(int position) {
    double radius = Doubles.parse(call.arg(position), "ERR need numeric radius");
    if (radius < 0) {
      throw new ErrorReply("ERR radius cannot be negative");
    }
    results.metersPerUnit = GeoArguments.metersPerUnit(call, position + 1);
    shape = new Shape.Circle(radius * results.metersPerUnit);
  }

  private void readBox(int position) {
    double width = Doubles.parse(call.arg(position), "ERR need numeric width");
    double height = Doubles.parse(call.arg(position + 1), "ERR need numeric height");
    if (width < 0 || height < 0) {
      throw new ErrorReply("ERR height or width cannot be negative");
    }
    results.metersPerUnit = GeoArguments.metersPerUnit(call, position + 2);
    shape = new Shape.Box(width * results.metersPerUnit / 2, height * results.metersPerUnit / 2);
  }

  private ErrorReply needsOneOf(String options) {
    return new ErrorReply(
        "ERR exactly one of " + options + " can be specified for " + call.text(0));
  }
}
