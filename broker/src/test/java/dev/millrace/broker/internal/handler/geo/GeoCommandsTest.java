package dev.millrace.broker.internal.handler.geo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

class GeoCommandsTest {
  @Test
  void givesRedisScoresAndDistances() {
    try (TestBroker broker = new TestBroker()) {
      broker.expect(
          """
          GEOADD g 13.361389 38.115556 Palermo 15.087269 37.502669 Catania => 2
          GEOADD g NX CH 0 0 Palermo => 0
          GEOPOS g Palermo Rome => [[13.361389338970184, 38.1155563954963], nil]
          GEOHASH g Palermo => ["sqc8b49rny0"]
          GEODIST g Palermo Catania => "166274.1516"
          GEODIST g Palermo Palermo mi => "0.0000"
          GEORADIUS g 15 37 200 km => ["Palermo", "Catania"]
          GEORADIUS g 15 37 200 km COUNT 1 WITHDIST WITHHASH => \
          [["Catania", "56.4413", 3479447370796909]]
          GEORADIUS_RO g 15 37 200 km COUNT 1 ANY => ["Palermo"]
          GEOSEARCH g FROMMEMBER Palermo BYBOX 400 100 km => ["Palermo"]
          GEOSEARCHSTORE d g FROMLONLAT 15 37 BYRADIUS 60 km STOREDIST => 1
          ZSCORE d Catania => 56.4412578701582
          GEORADIUSBYMEMBER missing Rome 1 m STORE d => 0
          EXISTS d => 0
          GEOADD g 1 1 fine 181 1 far => -ERR invalid longitude,latitude pair 181.000000,1.000000
          GEORADIUSBYMEMBER g fine 1 m => -ERR could not decode requested zset member
          GEORADIUS g 15 37 1 km ANY => -ERR the ANY argument requires COUNT argument
          """);
    }
  }

  /** Half of the tries lie across the date line. */
  @Property(tries = 20, seed = "30123", shrinking = ShrinkingMode.OFF)
  void aSearchFindsWhatMeasuringEveryMemberFinds(@ForAll long seed) {
    Random random = new Random(seed);
    double longitude = random.nextBoolean() ? 180 : random.nextDouble(-180, 180);
    double latitude = random.nextDouble(-70, 70);
    double degrees = Math.pow(10, random.nextDouble(-2, 1));
    try (TestBroker broker = new TestBroker()) {
      for (int member = 0; member < 200; member++) {
        double east = Math.IEEEremainder(longitude + random.nextDouble(-degrees, degrees), 360);
        broker.call("GEOADD", "g", east, latitude + random.nextDouble(-degrees, degrees), member);
      }
      double radius = random.nextDouble(degrees * 150_000);
      TreeMap<Double, String> near = new TreeMap<>();
      for (int member = 0; member < 200; member++) {
        double meters = Double.parseDouble(broker.call("GEODIST", "g", 0, member).asString());
        if (meters <= radius) {
          near.put(meters, "" + member);
        }
      }
      String search = "GEOSEARCH g FROMMEMBER 0 BYRADIUS " + radius + " m ";
      assertThat(broker.start(search + "ASC").join().asStrings())
          .containsExactlyElementsOf(near.values());
      assertThat(broker.start(search + "COUNT 3").join().asStrings())
          .isEqualTo(near.values().stream().limit(3).toList());
      assertThat(broker.start(search + "DESC COUNT 3").join().asStrings())
          .isEqualTo(near.descendingMap().values().stream().limit(3).toList());
    }
  }
}
