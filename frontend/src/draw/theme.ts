import type { Color, Role } from "./marks";

export interface Theme {
  palette: string[];
  roles: Record<Role, string>;
  grid: string;
}

// The palettes start from Okabe and Ito's, which people with colour blindness can tell apart.
export const LIGHT: Theme = {
  palette: "#0b6fb0 #dd8a00 #00956b #c8509a #d5501a #3fa9dd #7a5c2e #6a4fc1 #8a8f1a #6b7480".split(" "),
  roles: {
    ink: "#1d2530",
    muted: "#5d6775",
    point: "#56657a",
    fit: "#0b6fb0",
    smooth: "#dd8a00",
    alert: "#c8431a",
    selected: "#e0007a",
    paper: "#ffffff",
  },
  grid: "#e9ecf1",
};

export const DARK: Theme = {
  palette: "#5aaef0 #f2ab3c #35c79b #e88bc4 #f5804f #a3dcf7 #c4a06a #a591f2 #cdd250 #a4adb9".split(" "),
  roles: {
    ink: "#e6eaf0",
    muted: "#a3adbb",
    point: "#a2b1c6",
    fit: "#5aaef0",
    smooth: "#f2ab3c",
    alert: "#f5804f",
    selected: "#ff5cb0",
    paper: "#191d23",
  },
  grid: "#2a3039",
};

export function paintOf(theme: Theme, color: Color): string {
  return typeof color === "number" ? theme.palette[color % theme.palette.length] : theme.roles[color];
}
