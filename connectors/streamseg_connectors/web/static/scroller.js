// Keeps a growing list at its end, until the reader goes back.

class Scroller {
  constructor(box, keepsUp, onChange = () => {}) {
    Object.assign(this, { box, keepsUp });
    // Parts change height as they come into view, so only going up counts as leaving the end.
    box.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = box;
      this.keepsUp = scrollHeight - scrollTop - clientHeight < 20 || (this.keepsUp && scrollTop >= this.lastTop);
      this.lastTop = scrollTop;
      onChange();
    };
  }

  update() {
    if (this.keepsUp) this.toEnd();
  }

  toEnd() {
    [this.keepsUp, this.lastTop] = [true, this.box.scrollTop];
    this.settle(() => this.keepsUp && (this.box.scrollTop = this.box.scrollHeight));
  }

  /** Puts a node's top so many pixels below the box's. */
  to(node, offset = 0) {
    this.keepsUp = false;
    this.settle(() => (this.box.scrollTop += this.offsetOf(node) - offset));
  }

  /** Scrolls no further than it takes to show a node. */
  reveal(node) {
    this.to(node, Math.max(Math.min(this.offsetOf(node), this.box.clientHeight - node.offsetHeight), 0));
  }

  offsetOf(node) {
    return node.getBoundingClientRect().top - this.box.getBoundingClientRect().top;
  }

  /** Null while it keeps up. */
  get bookmark() {
    return this.keepsUp ? null : this.box.scrollTop;
  }

  open(bookmark) {
    if (bookmark === null) return;
    this.keepsUp = false;
    this.settle(() => (this.box.scrollTop = bookmark));
  }

  /** What has come into view has its true height only a frame later. */
  settle(scroll) {
    scroll();
    requestAnimationFrame(() => requestAnimationFrame(scroll));
  }
}
