// What the browser keeps for the next visit. Other sites may share the origin, so each key starts with our path.

const PREFIX = `trustmarket ${new URL(".", location.href).pathname} `;

export const stored = {
  /** A browser may be set to refuse all storage. */
  get(key: string) {
    try {
      return localStorage.getItem(PREFIX + key);
    } catch {
      return null;
    }
  },

  /** Gives whether it is kept. */
  set(key: string, value: string) {
    try {
      localStorage.setItem(PREFIX + key, value);
      return true;
    } catch {
      return false;
    }
  },

  /** Hears of a change that another tab has made. */
  listen(key: string, listener: (value: string) => void) {
    addEventListener("storage", (event) => {
      if (event.key === PREFIX + key && event.newValue !== null) listener(event.newValue);
    });
  },
};
