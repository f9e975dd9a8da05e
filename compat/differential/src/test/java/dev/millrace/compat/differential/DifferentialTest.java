package dev.millrace.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;
import net.jqwik.api.lifecycle.PerProperty;

class DifferentialTest {
  /** The share of the sequences for which Millrace moves nearly all its data to disk. */
  private static final int COLD_PERCENT = Integer.getInteger("cold.percent", 30);

  private final Set<String> ran = new HashSet<>();
  private Servers servers;
  private Servers coldServers;
  private List<CommandDescription> included;

  @BeforeProperty
  void startServers() throws IOException, InterruptedException {
    servers = Servers.start();
    coldServers = Servers.startCold();
    Exclusions excluded = new Exclusions("excluded-commands.tsv");
    included =
        servers.millraceCommands().values().stream()
            .filter(command -> !excluded.contains(command.name()))
            .toList();
  }

  @AfterProperty
  void stopServers() throws IOException {
    servers.close();
    coldServers.close();
  }

  @PerProperty(EveryIncludedCommandRan.class)
  @Property(seed = "20270101")
  void millraceDoesWhatRedisDoes(
      @ForAll("scenarios") Scenario scenario, @ForAll("coldness") boolean cold) throws IOException {
    ran.addAll((cold ? coldServers : servers).compare(scenario));
  }

  @Provide
  Arbitrary<Boolean> coldness() {
    return Arbitraries.randomValue(random -> random.nextInt(100) < COLD_PERCENT);
  }

  @Provide
  Arbitrary<Scenario> scenarios() {
    assertThat(included)
        .filteredOn(this::isUnfitToSend)
        .extracting(CommandDescription::name)
        .as("admin or unknown to Redis, yet missing from excluded-commands.tsv")
        .isEmpty();
    long seed = Long.getLong("seed", 0);
    return Arbitraries.fromGenerator(
        random ->
            new ScenarioGenerator(new Dice(new Random(random.nextLong() + seed)), included)
                .generate());
  }

  private boolean isUnfitToSend(CommandDescription command) {
    CommandDescription inRedis = servers.redisCommands().get(command.name());
    return inRedis == null || inRedis.flags().contains("admin");
  }

  class EveryIncludedCommandRan implements PerProperty.Lifecycle {
    @Override
    public void onSuccess() {
      assertThat(included).extracting(CommandDescription::name).isSubsetOf(ran);
    }
  }
}
