package dev.millrace.broker.internal.handler.geo;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;
import static dev.millrace.broker.internal.handler.sortedset.SortedSetCommands.scoreIn;
import static dev.millrace.broker.internal.types.SortedSetValue.TYPE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Handler;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.geo.Place;
import dev.millrace.broker.internal.handler.sortedset.ScoreUpdate;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.List;
import java.util.function.Consumer;

/** Commands on sorted sets whose scores are places. */
public final class GeoCommands {
  private static final String UNIT = "(M|KM|FT|MI)";
  private static final String PLACE = "longitude:double latitude:double";
  private static final String RADIUS = " radius:double " + UNIT;
  private static final String DETAILS = " [WITHCOORD] [WITHDIST] [WITHHASH]";
  private static final String COUNT = " [COUNT count:int [ANY]]";
  private static final String SEARCH =
      (" (FROMMEMBER member|FROMLONLAT " + PLACE + ")")
          + (" (BYRADIUS" + RADIUS + "|BYBOX width:double height:double " + UNIT + ")")
          + (" [ASC|DESC]" + COUNT);

  private GeoCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family geo = engine.commands().family(Group.GEO);
    geo.add("GEOADD", -5, GeoCommands::add)
        .syntax("key [NX|XX] [CH] (" + PLACE + " member)...")
        .summary("Adds members to a sorted set at these places, or moves them there.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.UPDATE);
    geo.add("GEOPOS", -2, GeoCommands::places)
        .syntax("key [member...]")
        .summary("Reads the longitude and latitude of members.")
        .flags(READONLY)
        .key(KeyUse.READ);
    geo.add("GEOHASH", -2, GeoCommands::geohashes)
        .syntax("key [member...]")
        .summary("Reads the places of members as standard geohashes.")
        .flags(READONLY)
        .key(KeyUse.READ);
    geo.add("GEODIST", -4, GeoCommands::distance)
        .syntax("key member1 member2 [M|KM|FT|MI]")
        .summary("Measures the distance between two members.")
        .flags(READONLY)
        .key(KeyUse.READ);
    geo.add("GEOSEARCH", -7, GeoQuery::search)
        .syntax("key" + SEARCH + DETAILS)
        .summary("Lists the members inside a circle or a box.")
        .flags(READONLY)
        .key(KeyUse.READ);
    geo.add("GEOSEARCHSTORE", -8, GeoQuery::searchAndStore)
        .syntax("destination:key source:key" + SEARCH + " [STOREDIST]")
        .summary("Stores the members inside a circle or a box.")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(1, KeyUse.OVERWRITE), KeySpec.at(2, KeyUse.READ));
    declareRadius(geo, "GEORADIUS", 6, GeoQuery::aroundPlace, PLACE, "a place");
    declareRadius(geo, "GEORADIUSBYMEMBER", 5, GeoQuery::aroundMember, "member", "a member");
  }

  private static void declareRadius(
      CommandTable.Family geo,
      String name,
      int firstOption,
      Handler handler,
      String centreSyntax,
      String centre) {
    String syntax = "key " + centreSyntax + RADIUS + DETAILS + COUNT + " [ASC|DESC]";
    geo.add(name, -firstOption, handler)
        .syntax(syntax + " [STORE storekey:key|STOREDIST storedistkey:key]")
        .summary("Lists or stores the members within a distance of " + centre + ".")
        .flags(WRITE, DENYOOM)
        .keys(
            KeySpec.at(1, KeyUse.READ),
            new KeySpec.OneAfter("STORE", List.of("STOREDIST"), firstOption, KeyUse.OVERWRITE),
            new KeySpec.OneAfter("STOREDIST", List.of("STORE"), firstOption, KeyUse.OVERWRITE));
    geo.add(name + "_RO", -firstOption, handler)
        .syntax(syntax)
        .summary("Lists the members within a distance of " + centre + ".")
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  private static void add(Call call) {
    new ScoreUpdate(call).addPlaces(position -> GeoArguments.place(call, position).score());
  }

  private static void places(Call call) {
    ReplySink reply = call.reply();
    forEachPlace(call, place -> GeoArguments.writePlace(reply, place), reply::nullArray);
  }

  private static void geohashes(Call call) {
    ReplySink reply = call.reply();
    forEachPlace(call, place -> reply.bulk(place.geohash()), reply::nullBulk);
  }

  private static void forEachPlace(Call call, Consumer<Place> present, Runnable missing) {
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    call.reply().array(call.count() - 2);
    for (byte[] member : call.argsFrom(2)) {
      double score = scoreIn(set, member);
      if (Double.isNaN(score)) {
        missing.run();
      } else {
        present.accept(Place.ofScore(score));
      }
    }
  }

  private static void distance(Call call) {
    if (call.count() > 5) {
      throw ErrorReply.syntax();
    }
    double metersPerUnit = call.count() == 5 ? GeoArguments.metersPerUnit(call, 4) : 1;
    SortedSetValue set = call.db().read(call.arg(1), TYPE);
    double from = scoreIn(set, call.arg(2));
    double to = scoreIn(set, call.arg(3));
    if (Double.isNaN(from) || Double.isNaN(to)) {
      call.reply().nullBulk();
    } else {
      double meters = Place.ofScore(from).metersTo(Place.ofScore(to));
      GeoArguments.writeDistance(call.reply(), meters / metersPerUnit);
    }
  }
}
