// Tells the server the reader's time zone, and loads the page again if it was made for another.
const cookie = `preemptd_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
const isSet = () => document.cookie.split("; ").includes(cookie);
if (!isSet()) {
  document.cookie = `${cookie}; path=/ui; max-age=31536000; samesite=lax`;
  const shown = document.currentScript.dataset.shown;
  if (isSet() && shown && cookie !== `preemptd_zone=${shown}`) location.reload();
}
