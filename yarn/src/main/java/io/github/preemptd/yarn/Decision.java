package io.github.preemptd.yarn;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of a reply to POST /decide that the plug-in acts on. Jackson fills it in. */
final class Decision {
  private static final ObjectReader READER = new ObjectMapper()
      .setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
      .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
      .readerFor(Decision.class);
  private static final Pattern DURATION =
      Pattern.compile("(?:(\\d{1,6})h)?(?:(\\d\\d?)m)?(?:(\\d{1,3}(?:\\.\\d{1,9})?)(m|\\u00b5|n|)s)?");

  long id;
  String time;
  String validUntil;
  Policy policy;
  List<Notice> notices;
  List<Event> events;
  List<Claim> claims;

  static final class Policy {
    boolean observeOnly;
  }

  static final class Notice {
    String message;
  }

  static final class Event {
    String type;
    String container;
    String message;
    String grace = "0s";
  }

  static final class Claim {
    String app;
    String request;
    String node;
    int count;
    int ready;
    boolean gathering;
    List<String> victims;
  }

  static Decision read(InputStream body) throws IOException {
    Decision decision = READER.readValue(body);
    if (decision == null || decision.id <= 0 || Arrays.asList(decision.time, decision.validUntil, decision.policy,
        decision.notices, decision.events, decision.claims).contains(null)) {
      throw new IOException("the reply is not a decision");
    }
    return decision;
  }

  /** How long after its snapshot it may be obeyed. */
  Duration validity() {
    return Duration.between(OffsetDateTime.parse(time), OffsetDateTime.parse(validUntil));
  }

  /** Reads a duration as the service writes it, such as 1h30m, 1.5s or 250ms. Less than a millisecond is dropped. */
  static Duration duration(String text) {
    Matcher parts = DURATION.matcher(text);
    if (text.isEmpty() || !parts.matches()) {
      throw new IllegalArgumentException("\"" + text + "\" is not a duration");
    }
    Duration duration = Duration.ofHours(number(parts.group(1)).longValue())
        .plusMinutes(number(parts.group(2)).longValue());
    if ("".equals(parts.group(4))) {
      return duration.plusMillis(number(parts.group(3)).movePointRight(3).longValue());
    }
    return "m".equals(parts.group(4)) ? duration.plusMillis(number(parts.group(3)).longValue()) : duration;
  }

  private static BigDecimal number(String digits) {
    return digits == null ? BigDecimal.ZERO : new BigDecimal(digits);
  }
}
