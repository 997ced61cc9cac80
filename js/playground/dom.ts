// Builds the page's elements. Every text goes in as a text node, and never as markup.

/** How many items a list shows at first, and adds each time that it is opened further. */
const STEP = 60;

export type Child = Node | string | false | null | undefined;

export const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

export function button(label: string, onClick: () => void): HTMLButtonElement {
  const made = Object.assign(element("button", "", label), { type: "button" });
  made.addEventListener("click", onClick);
  return made;
}

/** The core writes code between backticks. */
export function prose(text: string): Child[] {
  return text
    .slice(0, 2000)
    .split("`")
    .map((piece, at) => (at % 2 ? element("code", "", piece) : piece));
}

/** An element with a button, which gives way to what `more` makes. */
function opener(tag: "li" | "span", label: string, more: () => HTMLElement[]): HTMLElement {
  const holder = element(tag, "more", " ");
  const open = () => {
    const added = more();
    holder.replaceWith(...added);
    // The focus would otherwise go with the button, and the keyboard start again from the top.
    if (added[0]) Object.assign(added[0], { tabIndex: -1 }).focus({ preventScroll: true });
  };
  holder.append(button(label, open));
  return holder;
}

/** Items with commas between them. After the first few comes a button for more. */
export function listed<T>(items: T[], few: number, show: (item: T) => Child = String): HTMLElement {
  const part = (from: number, to: number): HTMLElement => {
    const shown = items.slice(from, to).flatMap((item, at) => [from + at > 0 && ", ", show(item)]);
    const more = () => [part(to, to + STEP)];
    const rest = to < items.length && opener("span", `and ${items.length - to} more`, more);
    return element("span", "", ...shown, rest);
  };
  return part(0, few);
}

/** The rows of a list. After a screenful comes a button for more. */
export function rows<T>(items: T[], row: (item: T) => HTMLElement, step = STEP): HTMLElement[] {
  const shown = items.slice(0, step).map(row);
  const rest = items.slice(step);
  if (rest.length === 0) return shown;
  return [...shown, opener("li", `And ${rest.length} more`, () => rows(rest, row, step))];
}
