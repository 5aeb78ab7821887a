package io.github.preemptd.yarn;

import java.net.URI;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** The plug-in's own settings, and YARN's preemption settings as a preemptd policy. */
final class Settings {
  static final String URL = "yarn.preemptd.url";
  static final String CLUSTER = "yarn.preemptd.cluster";
  static final String TOKEN = "yarn.preemptd.token";
  static final String TOKEN_FILE = "yarn.preemptd.token-file";
  static final String CA_FILE = "yarn.preemptd.ca-file";

  static final String PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption.";
  static final String BALANCE = PREEMPTION + "preemption-to-balance-queue-after-satisfied.";
  static final String INTRA_QUEUE = PREEMPTION + "intra-queue-preemption.";
  static final String PRIORITY =
      "yarn.scheduler.capacity.ordering-policy.priority-utilization.underutilized-preemption.";
  static final String LAZY = "yarn.scheduler.capacity.lazy-preemption-enabled";

  final Configuration configuration;
  final URI url;
  final String cluster;
  final String tokenFile;
  final String caFile;
  final long intervalMillis;
  final boolean observeOnly;
  /** Only what the site has stated, so that preemptd's defaults hold for the rest. */
  final Map<String, Object> policy = new TreeMap<>();
  /** The keys about preemption that the site has set, and that mean nothing here. */
  final Set<String> unmatched = new TreeSet<>();

  /** Throws an IllegalArgumentException that names the key at fault. */
  Settings(Configuration configuration) {
    this.configuration = configuration;
    for (String prefix : Arrays.asList("yarn.preemptd.", PREEMPTION, PRIORITY, LAZY)) {
      configuration.getPropsWithPrefix(prefix).keySet().forEach(rest -> unmatched.add(prefix + rest));
    }
    unmatched.removeIf(key -> text(key) == null);
    if (text(TOKEN) != null) {
      throw new IllegalArgumentException(TOKEN + " is in clear text, which the ResourceManager's /conf page shows"
          + " to anyone. Put it in a credential provider, or name a file in " + TOKEN_FILE);
    }
    url = read(URL, "an address such as https://preemptd.example.com", Settings::address, "http://127.0.0.1:8080");
    cluster = read(CLUSTER, "a name", name -> name, configuration.getTrimmed(YarnConfiguration.RM_CLUSTER_ID, "yarn"));
    tokenFile = read(TOKEN_FILE, "a path", path -> path, null);
    caFile = read(CA_FILE, "a path", path -> path, null);
    intervalMillis = millis(PREEMPTION + "monitoring_interval", "3000");

    Double roundLimit = fraction(PREEMPTION + "total_preemption_per_round");
    boolean takesNothing = roundLimit != null && roundLimit == 0;
    observeOnly = isOn(PREEMPTION + "observe_only") || takesNothing;
    if (roundLimit != null && !takesNothing) {
      policy.put("roundLimit", Math.min(roundLimit, 1));
    }
    policy.put("tolerance", fraction(PREEMPTION + "max_ignored_over_capacity"));
    // Work that borrows a label is described as opportunistic, and YARN warns it like any other.
    String grace = millis(PREEMPTION + "max_wait_before_kill", "15000") + "ms";
    policy.put("grace", grace);
    policy.put("opportunisticGrace", grace);
    policy.put("selectors", selectors());
    policy.values().removeIf(Objects::isNull);
  }

  /** Borrowers pay first, then lower queues, and a queue's own jobs last. */
  private List<String> selectors() {
    List<String> selectors = new ArrayList<>();
    selectors.add("fit");
    if (isOn(PRIORITY + "enabled")) {
      selectors.add("priority");
    }
    long balanceGrace = millis(BALANCE + "max-wait-before-kill", "300000");
    if (isOn(BALANCE + "enabled")) {
      selectors.add("balance");
      policy.put("balanceGrace", balanceGrace + "ms");
    }
    String order = read(INTRA_QUEUE + "preemption-order-policy", "userlimit_first or priority_first",
        text -> choose(text, "userlimit_first", "priority_first") ? "user" : "priority", "userlimit_first");
    if (isOn(INTRA_QUEUE + "enabled")) {
      selectors.add("intra-queue");
      policy.put("intraQueueOrder", order);
    }
    selectors.add("opportunistic");
    return selectors;
  }

  private boolean isOn(String key) {
    return read(key, "true or false", text -> choose(text, "true", "false"), "false");
  }

  private long millis(String key, String byDefault) {
    return read(key, "a whole number of milliseconds", text -> notNegative(Long.valueOf(text)), byDefault);
  }

  private Double fraction(String key) {
    return read(key, "a fraction such as 0.1", text -> notNegative(Double.valueOf(text)), null);
  }

  private <T> T read(String key, String wanted, Function<String, T> parse, String byDefault) {
    unmatched.remove(key);
    String text = text(key) == null ? byDefault : text(key);
    try {
      return text == null ? null : parse.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(key + " is \"" + text + "\", and must be " + wanted, e);
    }
  }

  /** Null unless the site has set the key. */
  private String text(String key) {
    String text = configuration.getTrimmed(key, "");
    return text.isEmpty() ? null : text;
  }

  private static boolean choose(String text, String first, String second) {
    require(text.equalsIgnoreCase(first) || text.equalsIgnoreCase(second));
    return text.equalsIgnoreCase(first);
  }

  private static <T extends Number> T notNegative(T number) {
    require(number.doubleValue() >= 0 && Double.isFinite(number.doubleValue()));
    return number;
  }

  private static URI address(String text) {
    URI address = URI.create(text.replaceAll("/+$", ""));
    require(("http".equals(address.getScheme()) || "https".equals(address.getScheme()))
        && address.getRawAuthority() != null);
    return address;
  }

  private static void require(boolean condition) {
    if (!condition) {
      throw new IllegalArgumentException();
    }
  }
}
