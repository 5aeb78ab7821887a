package io.github.preemptd.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings, durations and waits, none of which needs a cluster. */
class ValuesTest {
  private static Settings settings(String... pairs) {
    Configuration conf = new YarnConfiguration();
    for (int i = 0; i < pairs.length; i += 2) {
      conf.set(pairs[i], pairs[i + 1]);
    }
    return new Settings(conf);
  }

  @Test
  void yarnsDampingDefaultsAreNotPassedOn() {
    Settings settings = settings();
    assertEquals("{grace=15000ms, opportunisticGrace=15000ms, selectors=[fit, opportunistic]}",
        settings.policy.toString());
    assertEquals(3_000, settings.intervalMillis);
    assertEquals("yarn", settings.cluster);
    assertEquals(Collections.emptySet(), settings.unmatched);
    assertFalse(settings.observeOnly);
  }

  @Test
  void whatTheSiteHasSetKeepsItsMeaning() {
    Settings settings = settings(
        YarnConfiguration.RM_CLUSTER_ID, "east",
        CapacitySchedulerConfiguration.PREEMPTION_OBSERVE_ONLY, " TRUE ",
        CapacitySchedulerConfiguration.PREEMPTION_MONITORING_INTERVAL, "1000",
        CapacitySchedulerConfiguration.PREEMPTION_WAIT_TIME_BEFORE_KILL, "60000",
        CapacitySchedulerConfiguration.TOTAL_PREEMPTION_PER_ROUND, "0.3",
        CapacitySchedulerConfiguration.PREEMPTION_MAX_IGNORED_OVER_CAPACITY, "0.05",
        CapacitySchedulerConfiguration.PREEMPTION_TO_BALANCE_QUEUES_BEYOND_GUARANTEED, "true",
        CapacitySchedulerConfiguration.MAX_WAIT_BEFORE_KILL_FOR_QUEUE_BALANCE_PREEMPTION, "90000",
        CapacitySchedulerConfiguration.INTRAQUEUE_PREEMPTION_ENABLED, "true",
        CapacitySchedulerConfiguration.INTRAQUEUE_PREEMPTION_ORDER_POLICY, "PRIORITY_FIRST");
    assertEquals("{balanceGrace=90000ms, grace=60000ms, intraQueueOrder=priority, opportunisticGrace=60000ms,"
        + " roundLimit=0.3, selectors=[fit, balance, intra-queue, opportunistic], tolerance=0.05}",
        settings.policy.toString());
    assertEquals(1_000, settings.intervalMillis);
    assertEquals("east", settings.cluster);
    assertEquals(Collections.emptySet(), settings.unmatched);
    assertTrue(settings.observeOnly);
    assertTrue(settings(CapacitySchedulerConfiguration.TOTAL_PREEMPTION_PER_ROUND, "0").observeOnly);
  }

  @Test
  void theManualNamesEverySettingThatIsRead() throws IOException {
    Set<String> read = new TreeSet<>();
    Settings defaults = new Settings(new YarnConfiguration() {
      @Override
      public String getTrimmed(String key, String byDefault) {
        read.add(key);
        return super.getTrimmed(key, byDefault);
      }
    });
    String manual = new String(Files.readAllBytes(Paths.get("..", "docs", "yarn.md")), StandardCharsets.UTF_8);
    Set<String> named = new TreeSet<>(Arrays.asList(Settings.TOKEN, YarnConfiguration.RM_CLUSTER_ID));
    named.forEach(key -> assertTrue(manual.contains(key + "`"), key));
    String prefix = null;
    for (String line : manual.split("\n")) {
      String[] parts = line.split("`");
      if (line.startsWith("| Under `")) {
        prefix = parts[1];
      } else if (line.isEmpty()) {
        prefix = null;
      } else if (prefix != null && line.startsWith("| `")) {
        named.add(prefix + parts[1]);
      }
    }
    assertEquals(read, named);
    assertTrue(manual.contains("| `url` | `" + defaults.url + "` |"));
    assertTrue(manual.contains("rounds, " + defaults.intervalMillis / 1000 + " seconds by default"));
  }

  @Test
  void thePrioritySwitchIsHadoops() {
    CapacitySchedulerConfiguration conf = new CapacitySchedulerConfiguration();
    conf.setPUOrderingPolicyUnderUtilizedPreemptionEnabled(true);
    assertEquals(Arrays.asList("fit", "priority", "opportunistic"), new Settings(conf).policy.get("selectors"));
  }

  @ParameterizedTest
  @ValueSource(strings = {CapacitySchedulerConfiguration.PREEMPTION_NATURAL_TERMINATION_FACTOR,
      CapacitySchedulerConfiguration.INTRAQUEUE_PREEMPTION_MINIMUM_THRESHOLD,
      CapacitySchedulerConfiguration.LAZY_PREEMPTION_ENABLED, "yarn.preemptd.ulr"})
  void aSettingWithNoEqualIsNamed(String key) {
    assertEquals(Collections.singleton(key), settings(key, "1").unmatched);
  }

  @ParameterizedTest
  @CsvSource({"yarn.preemptd.url, localhost:8080", "yarn.preemptd.url, http://a b", "yarn.preemptd.token, secret",
      CapacitySchedulerConfiguration.PREEMPTION_OBSERVE_ONLY + ", yes",
      CapacitySchedulerConfiguration.PREEMPTION_MONITORING_INTERVAL + ", -1",
      CapacitySchedulerConfiguration.TOTAL_PREEMPTION_PER_ROUND + ", NaN",
      CapacitySchedulerConfiguration.TOTAL_PREEMPTION_PER_ROUND + ", 10%"})
  void aWrongValueIsRefusedByName(String key, String value) {
    String message = assertThrows(IllegalArgumentException.class, () -> settings(key, value)).getMessage();
    assertTrue(message.startsWith(key + " is "), message);
    assertFalse(message.contains("secret"));
  }

  @ParameterizedTest
  @CsvSource({"0s, 0", "15s, 15000", "1.5s, 1500", "250ms, 250", "1.25ms, 1", "999ns, 0", "12.5\u00b5s, 0",
      "5m, 300000", "1h, 3600000", "1h30m, 5400000", "87600h0m0.001s, 315360000001"})
  void durationsAreRead(String text, long millis) {
    assertEquals(millis, Decision.duration(text).toMillis());
  }

  @Test
  void anyTextIsADurationOrIsRefused() {
    Random random = new Random(1);
    int read = 0;
    for (int i = 0; i < 100_000; i++) {
      StringBuilder text = new StringBuilder();
      random.ints(random.nextInt(8), 0, 12).forEach(at -> text.append("0199.hmmssn-".charAt(at)));
      try {
        Duration duration = Decision.duration(text.toString());
        // Where no unit is below a second, java.time reads the same text.
        if (!text.toString().matches(".*[mn]s")) {
          assertEquals(Duration.parse("PT" + text).toMillis(), duration.toMillis(), text::toString);
          read++;
        }
      } catch (IllegalArgumentException refused) {
        assertTrue(refused.getMessage().endsWith("is not a duration"), refused::getMessage);
      }
    }
    assertTrue(read > 1_000);
  }

  @Test
  void timesAreWrittenToTheMillisecond() throws IOException {
    long[] times = new Random(1).longs(1_000, 1_700_000_000_000L, 1_700_000_600_000L).toArray();
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    try (Json json = new Json(body, new DefaultResourceCalculator())) {
      json.out.writeStartObject();
      for (int i = 0; i < times.length; i++) {
        json.time("t" + i, times[i]);
      }
    }
    JsonNode written = new ObjectMapper().readTree(body.toByteArray());
    for (int i = 0; i < times.length; i++) {
      assertEquals(times[i], Instant.parse(written.path("t" + i).asText()).toEpochMilli());
    }
  }

  @Test
  void aRequestHasWaitedAsLongAsItsOldestContainer() {
    Waits waits = new Waits();
    // The time, the count, how many have started since the last round, and the answer.
    int[][] rounds = {{10, 2, 0, 10}, {20, 5, 0, 10}, {30, 4, 1, 10}, {40, 4, 1, 20}, {50, 1, 0, 40}, {60, 1, 3, 60}};
    for (int[] round : rounds) {
      waits.begin(round[0]);
      assertEquals(round[3], waits.since("ask", round[1], round[2]));
    }
    waits.begin(70);
    waits.begin(80);
    assertEquals(80, waits.since("ask", 1, 0));
  }
}
